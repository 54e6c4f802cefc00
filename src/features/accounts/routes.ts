import { type Context, Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { z } from "zod";
import type { Serving } from "../feature.js";
import { type Answer, beginSignIn, finishSignIn, linkIdIn, openLink } from "./sign-in.js";
import { LINK_LIFETIME_MS } from "./store.js";
import { PAGES, renderPage } from "./view/pages.js";

const LINK_ID = /^[\w-]{32}$/;

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

const optional = z.string().optional();
const cookieSchema = z.object({ key: optional, verifier: optional, clientSecret: optional });
const callbackSchema = z.object({
  state: z.string().default(""),
  code: optional,
  iss: optional,
  error: optional,
});

function respond(context: Context, answer: Answer): Response | Promise<Response> {
  return "location" in answer
    ? context.body(null, 303, { ...HEADERS, location: answer.location })
    : context.html(renderPage(answer.page), answer.page.status, HEADERS);
}

async function serve(context: Context<Serving>, page: string): Promise<Response> {
  const { req, env } = context;
  const { services } = env;
  const callback = page === "callback" ? callbackSchema.parse(req.query()) : undefined;
  const id = callback ? linkIdIn(callback.state) : page;
  // `__Host-` keeps a neighbouring host from planting a cookie, and makes it `Secure`.
  const prefix = services.env.publicUrl?.startsWith("https:") ? "host" : undefined;
  const name = `switchboard-${id}`;
  const cookie = cookieSchema.parse(
    Object.fromEntries(new URLSearchParams(getCookie(context, name, prefix))),
  );
  const step = req.method === "POST" ? beginSignIn : openLink;
  const answer = await (callback ? finishSignIn(services, callback, cookie) : step(services, id, cookie));
  if (answer.cookie) {
    const value = new URLSearchParams(Object.entries(answer.cookie).filter(([, field]) => field));
    const maxAge = answer.cookie.key ? LINK_LIFETIME_MS / 1000 : 0;
    // Lax, so that it comes back with the authorisation server's redirect, but with no other site's form.
    setCookie(context, name, String(value), { prefix, maxAge, httpOnly: true, sameSite: "Lax" });
  }
  return respond(context, answer);
}

/** The pages of `/agent connect`. */
export const connectRoutes = new Hono<Serving>()
  .on(["GET", "POST"], "/connect/:page", (context) => {
    const page = context.req.param("page");
    // The router treats a HEAD as a GET, and a link checker's must not use up a sign-in.
    const isServed = context.env.services.env.publicUrl && context.req.method !== "HEAD";
    return isServed && (page === "callback" || LINK_ID.test(page))
      ? serve(context, page)
      : context.notFound();
  })
  .onError((err, context) => {
    context.env.services.log.error({ err }, "could not serve a connect page");
    return respond(context, { page: PAGES.unavailable });
  });
