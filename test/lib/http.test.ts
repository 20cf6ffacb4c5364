import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import type { RequestListener, ServerResponse } from "node:http";
import { join, relative } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { fetchFailure, httpFetch, httpText } from "../../src/lib/http.js";
import { gatewayTo, scripted, textOf } from "../llm/support.js";
import { project } from "../runner/harness.js";
import { listen, startProxy } from "../support/http-servers.js";
import { tempDir } from "../support/temp.js";

const LOGIN = "me:p@ss/word";
const KEYS = { authorization: "Bearer k", "x-api-key": "k", "some-new-key": "k" };
const echo: RequestListener = (request, response) => request.pipe(response);
const post = (url: string, env = {}) => httpFetch(url, { method: "POST", body: "é", headers: KEYS }, env);
const failure = (attempt: Promise<unknown>) => attempt.then(() => undefined, fetchFailure);
const said = async (url: string, env = {}) => (await post(url, env)).text();
/** Still loopback, but not exempt from proxies. Nothing listens there: the test's proxy knows where to go. */
const afar = (url: string) => url.replace("127.0.0.1", "127.0.0.2");

function certificate(names = "IP:127.0.0.1,IP:127.0.0.2") {
  const dir = tempDir({ "x.cnf": `[req]\ndistinguished_name=dn\n[dn]\n[ext]\nsubjectAltName=${names}\n` });
  const curve = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -pkeyopt ec_param_enc:named_curve";
  const args = `req -x509 ${curve} -nodes -keyout key.pem -out ca.pem -subj /CN=t -config x.cnf -extensions ext`;
  execFileSync("openssl", args.split(" "), { cwd: dir, stdio: "ignore" });
  const [key, cert] = ["key.pem", "ca.pem"].map((name) => readFileSync(join(dir, name)));
  return { tls: { key, cert }, trust: { NODE_EXTRA_CA_CERTS: join(dir, "ca.pem") } };
}

test("a conversation's calls reuse their connections", async () => {
  const { baseUrl } = await scripted(() => "Hi");
  const relay = await listen(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const reply = await httpFetch(`${baseUrl}/chat/completions`, { method: "POST", body });
    response.writeHead(200, { "content-type": "text/event-stream" }).end(await reply.text());
  });
  const { ask } = await gatewayTo({ baseUrl: relay.url });
  for (let call = 0; call < 8; call++) expect(textOf(await ask())).toBe("Hi");
  // One may still be closing its reply as the next call starts.
  expect(relay.sockets.length).toBeLessThanOrEqual(2);
});

test.for(Object.entries({ gzip: gzipSync, br: brotliCompressSync }))("%s is decoded", async ([encoding, compress]) => {
  const { url } = await listen((_request, response) => {
    response.writeHead(200, { "content-encoding": encoding }).end(compress("word ".repeat(100)));
  });
  expect(await said(url)).toBe("word ".repeat(100));
});

test("a body is read as it comes, and an abort ends it and its connection", async () => {
  const server = await listen((_request, response) => response.write("first"));
  const stop = new AbortController();
  const reader = (await httpFetch(server.url, { signal: stop.signal })).body?.getReader();
  expect(new TextDecoder().decode((await reader?.read())?.value)).toBe("first");
  stop.abort(new Error("enough"));
  await expect(reader?.read()).rejects.toThrow("enough");
  await expect.poll(() => server.sockets[0]?.destroyed).toBe(true);
});

test("an abort ends a request that has no reply yet, and one whose body is not being read", async () => {
  const stop = new AbortController();
  const server = await listen((request, response) =>
    request.url === "/mute" ? stop.abort(new Error("enough")) : response.write("x"),
  );
  const unread = await httpFetch(server.url, { signal: stop.signal });
  await expect(httpFetch(`${server.url}/mute`, { signal: stop.signal })).rejects.toThrow("enough");
  await expect(unread.text()).rejects.toThrow();
  await expect(httpFetch(server.url, { signal: stop.signal })).rejects.toThrow("enough");
  expect(server.requests).toHaveLength(2);
});

test("a connection that is lost midway is an error, not an end", async () => {
  const { url } = await listen((_request, response) => response.write("half", () => response.destroy()));
  expect(await failure(said(url))).toMatchObject({ cause: "other side closed", fix: undefined });
});

test("keys follow a redirect within the origin only, and a loop ends", async () => {
  const other = await listen(echo);
  const to = (response: ServerResponse, status: number, location: string) =>
    response.writeHead(status, { location }).end();
  const home = await listen((request, response) => {
    if (request.url === "/loop") return to(response, 307, "/loop");
    if (request.url === "/see") return to(response, 303, other.url);
    return to(response, 308, request.url === "/" ? "/moved" : other.url);
  });
  expect(await said(home.url)).toBe("é");
  expect(home.requests[1]?.headers).toMatchObject(KEYS);
  expect(Object.keys(other.requests[0]?.headers ?? KEYS).filter((name) => name in KEYS)).toEqual([]);
  expect(await said(`${home.url}/see`)).toBe("");
  expect(other.requests[1]?.method).toBe("GET");
  expect(await failure(post(`${home.url}/loop`))).toMatchObject({ cause: "redirect count exceeded" });
});

test("a short answer is read through redirects, which keys follow within the origin only", async () => {
  const other = await listen((_request, response) => response.writeHead(404).end("é"));
  const home = await listen(({ url }, response) =>
    response.writeHead(308, { location: url === "/" ? "/moved" : other.url }).end(),
  );
  const answer = await httpText(home.url, { method: "GET", headers: KEYS, signal: new AbortController().signal });
  expect(answer).toEqual({ status: 404, text: "é" });
  expect(home.requests[1]?.headers).toMatchObject(KEYS);
  expect(Object.keys(other.requests[0]?.headers ?? KEYS).filter((name) => name in KEYS)).toEqual([]);
});

test("a certificate that is not trusted fails at once, and names the variable", async () => {
  const server = await listen(echo, certificate().tls);
  const { ask, waits } = await gatewayTo({ baseUrl: server.url });
  await expect(ask()).rejects.toThrow(/self.signed.*NODE_EXTRA_CA_CERTS/);
  expect(waits).toEqual([]);
});

/** A runner whose model is behind an https address, since only a new process takes up NODE_EXTRA_CA_CERTS. */
async function runThroughTunnel(options: { names?: string; login?: string; isProxySecure?: boolean }) {
  const { tls, trust } = certificate(options.names);
  const proxy = await startProxy(LOGIN, options.isProxySecure ? tls : undefined);
  const p = await project(["Done."], { env: { ...trust, HTTPS_PROXY: proxy.withLogin(options.login) } });
  const server = await listen(
    (_request, response) => response.writeHead(307, { location: p.model.baseUrl }).end(),
    tls,
  );
  const { outcome } = await p.run({ model: { ...p.model, baseUrl: afar(server.url) } });
  return { outcome, proxy, server };
}

test.for([false, true])("https goes through a proxy's tunnel with its login (TLS: %s)", async (isProxySecure) => {
  const { outcome, proxy, server } = await runThroughTunnel({ isProxySecure });
  expect(outcome.kind).toBe("finished");
  expect(proxy.requests.map(({ url }) => url)).toEqual([`127.0.0.2:${server.port}`]);
  expect(proxy.requests[0]?.headers).not.toHaveProperty("authorization");
  expect(server.requests[0]?.headers).not.toHaveProperty("proxy-authorization");
});

test.for([
  [{ login: "me:wrong" }, "Check the login in HTTPS_PROXY"],
  [{ names: "IP:127.0.0.1,DNS:localhost" }, "does not match"],
] as const)("a tunnel with %j fails at once", async ([options, words]) => {
  expect((await runThroughTunnel(options)).outcome).toMatchObject({ message: expect.stringContaining(words) });
});

test("the orchestrator's calls and a runner's go through HTTP_PROXY", async () => {
  const proxy = await startProxy(LOGIN);
  const p = await project(["Done."], { env: { HTTP_PROXY: proxy.withLogin() } });
  const baseUrl = afar(p.model.baseUrl);
  expect((await p.run({ model: { ...p.model, baseUrl } })).outcome.kind).toBe("finished");
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("http_proxy", proxy.withLogin()).stubEnv("no_proxy", ",");
  expect(textOf(await (await gatewayTo({ baseUrl })).ask())).toBe("Done.");
  expect(proxy.requests.map(({ url }) => url)).toEqual(Array(2).fill(`${baseUrl}/chat/completions`));
});

test("a runner finds a NODE_EXTRA_CA_CERTS that is relative to its supervisor's folder", async () => {
  const { tls, trust } = certificate();
  // Through a folder that only this one has.
  const NODE_EXTRA_CA_CERTS = `test/../${relative(".", trust.NODE_EXTRA_CA_CERTS)}`;
  const p = await project(["Done."], { env: { NODE_EXTRA_CA_CERTS } });
  const secure = await listen(
    (_request, response) => response.writeHead(307, { location: p.model.baseUrl }).end(),
    tls,
  );
  expect((await p.run({ model: { ...p.model, baseUrl: secure.url }, outageTimeoutMs: 1 })).outcome.kind).toBe(
    "finished",
  );
});

test.for(["at once", "after a redirect"])(
  "a runner trusts NODE_EXTRA_CA_CERTS, when it meets https %s",
  async (when) => {
    const { tls, trust } = certificate();
    const p = await project(["Done."], { env: trust });
    const redirect =
      (base: string): RequestListener =>
      (_request, response) =>
        response.writeHead(307, { location: base }).end();
    const secure = await listen(redirect(p.model.baseUrl), tls);
    const baseUrl = when === "at once" ? secure.url : (await listen(redirect(secure.url))).url;
    expect((await p.run({ model: { ...p.model, baseUrl }, outageTimeoutMs: 1 })).outcome.kind).toBe("finished");
    expect(secure.requests).toHaveLength(1);
  },
);

test.for<[string, string, boolean]>([
  ["127.0.0.2", "", true],
  ["127.0.0.1", "", false],
  ["localhost", "", false],
  ["127.0.0.2", "other.test, *", false],
  ["127.0.0.2", "other.test 127.0.0.2", false],
  ["127.0.0.2", "127.0.0.2:1", true],
  ["127.0.0.2", "127.0.0.0/8", false],
  ["127.0.0.2", "127.9.0.0/16,127.0.0.0/99,fd00::/8", true],
])("%s with NO_PROXY=%s goes through the proxy: %s", async ([host, NO_PROXY, isProxied]) => {
  const [server, proxy] = [await listen(echo), await startProxy(LOGIN)];
  const HTTP_PROXY = proxy.withLogin().replace("http://", "");
  await failure(said(`http://${host}:${server.port}`, { HTTP_PROXY, NO_PROXY }));
  expect(proxy.requests).toHaveLength(isProxied ? 1 : 0);
});

test("a proxy that is not HTTP is refused by its variable's name, without its password", async () => {
  await expect(post("https://127.0.0.2", { https_proxy: "socks5://me:secret@127.0.0.1" })).rejects.toThrow(
    /^https_proxy is not the address of an HTTP proxy, such as http:\/\/host:port$/,
  );
});
