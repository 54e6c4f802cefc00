/** Which pull requests a run may watch. */
import type { Settings } from "../../../config/settings.js";
import type { Run } from "../../../run/run.js";

export type PullAddress = { url: string; owner: string; repo: string; number: number };

const PULL = /^\/([\w.-]+)\/([\w.-]+)\/pull\/([1-9]\d{0,8})(\/|$)/;

/** Takes the address of any of its tabs or comments. */
export function parsePull(text: string): PullAddress | undefined {
  if (!URL.canParse(text)) return undefined;
  const { host, pathname } = new URL(text);
  const [, owner, repo, number] = PULL.exec(pathname.toLowerCase()) ?? [];
  if (!owner || !repo) return undefined;
  return { url: `https://${host}/${owner}/${repo}/pull/${number}`, owner, repo, number: Number(number) };
}

/** Enterprise Server has its API on its own host, and GitHub's cloud has it under `api.`. No other may get a token. */
function isApiOf(host: string, apiUrl = "https://api.github.com"): boolean {
  return [host, `api.${host}`].includes(new URL(apiUrl).hostname);
}

/** The token of the run's repository that holds the pull request, or why it cannot be watched. */
export function accessTo(
  { config, secrets, env }: Settings,
  run: Run,
  pull: PullAddress,
): { token: string } | { problem: string } {
  // Which repositories a session that was made elsewhere has is not the config's to say.
  const all = Object.entries((!run.adoption && config.agents[run.agent]?.repositories) || {});
  const mounted = all.filter(([name, each]) =>
    run.repos.length > 0 ? run.repos.includes(name) : each.default,
  );
  const [, repository] =
    mounted.find(
      ([, { url }]) => parsePull(`${url.replace(/(\.git)?\/*$/, "")}/pull/${pull.number}`)?.url === pull.url,
    ) ?? [];
  if (!repository) return { problem: "it is not in one of this run's repositories" };
  if (!isApiOf(new URL(pull.url).hostname, env.githubApiUrl))
    return { problem: "the operator has not given its server's API as GITHUB_API_URL" };
  const token = secrets[repository.token_env ?? ""];
  return token ? { token } : { problem: "the operator has given its repository no token_env" };
}

export function problemLine(url: string, problem: string): string {
  return `${url} cannot be watched: ${problem}.`;
}
