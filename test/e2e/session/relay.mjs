// Carries a file from a URL and back to it as the app does, and prints how much memory that took.
import { createHttp } from "../../../dist/support/http.js";
import { spool } from "../../../dist/support/spool.js";

const [url] = process.argv.slice(2);
const http = createHttp();
const response = await http.fetch(url);
const before = process.memoryUsage.rss();
let peak = before;
setInterval(() => {
  peak = Math.max(peak, process.memoryUsage.rss());
}, 10).unref();

await spool(response, Infinity, (blob) => {
  const body = new FormData();
  body.append("file", new File([blob], "heap.bin"));
  return http.fetch(url, { method: "POST", body });
});
await http.close();
console.log(peak - before);
