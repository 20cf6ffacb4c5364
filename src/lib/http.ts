import { BlockList, isIP } from "node:net";
import {
  type Dispatcher,
  EnvHttpProxyAgent,
  interceptors,
  request,
  type RequestInit as UndiciInit,
  fetch as undiciFetch,
} from "undici";
import { messageOf, PolpoError, systemCode } from "./errors.js";

type Env = Readonly<Record<string, string | undefined>>;

/** To a proxy, these would name its own machine. */
const THIS_MACHINE = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];
/** All that follows a redirect to another origin. Any other header might be a key. */
const HARMLESS_HEADER = /^(accept(-encoding)?|content-(type|length)|user-agent)$/i;
/** The limit of the Fetch standard. */
const MAX_REDIRECTS = 20;
const UNTRUSTED = /^(UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)|\w*SELF_SIGNED_CERT|CERT_UNTRUSTED|INVALID_CA)/;

const dispatchers = new Map<string, Dispatcher>();

/** `fetch` for every outgoing request. It obeys the proxies in `env`, and leaves all time limits to the caller. */
export async function httpFetch(url: string | URL, init: RequestInit = {}, env: Env = process.env): Promise<Response> {
  const dispatcher = guardedDispatcher(new URL(url), env);
  // undici declares the web's types again, as its own.
  return (await undiciFetch(url, { ...(init as UndiciInit), dispatcher })) as unknown as Response;
}

/** As `httpFetch`, for a short answer that is read whole. It needs no web streams, and so costs a fraction. */
export async function httpText(
  url: string,
  options: { method: "GET" | "POST"; headers: Record<string, string>; body?: string; signal: AbortSignal },
): Promise<{ status: number; text: string }> {
  const follow = interceptors.redirect({ maxRedirections: MAX_REDIRECTS });
  const dispatcher = guardedDispatcher(new URL(url), process.env).compose(follow);
  const { statusCode, body } = await request(url, { ...options, dispatcher });
  return { status: statusCode, text: await body.text() };
}

/** The start of an error's body. The rest is left unread. */
export async function readStart(response: Response, length: number): Promise<string> {
  let text = "";
  try {
    for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      text += piece;
      if (text.length >= length) break;
    }
  } catch {
    // The status alone says enough when the body breaks off.
  }
  return text.slice(0, length);
}

/** Why `httpFetch` failed. `fix` is set where no wait can help. */
export function fetchFailure(error: unknown): { cause: string; code?: string; fix?: string } {
  let root = error;
  // A host with several addresses fails once for each.
  while (root instanceof AggregateError || (root instanceof Error && root.cause instanceof Error)) {
    root = root instanceof AggregateError ? root.errors[0] : root.cause;
  }
  const [cause, code] = [messageOf(root), systemCode(root)];
  return root instanceof PolpoError
    ? { cause, fix: "Correct or unset it." }
    : { cause, code, fix: fixFor(cause, code ?? "") };
}

function fixFor(cause: string, code: string): string | undefined {
  if (UNTRUSTED.test(code)) return "To trust its certificate, set NODE_EXTRA_CA_CERTS to its authority's PEM file.";
  if (/CERT/.test(code))
    return "Its certificate is out of date, or is another host's. Check the address and the clock.";
  if (/^ERR_SSL_(WRONG_VERSION|PACKET_LENGTH)/.test(code)) return "It does not speak TLS. Write its address with http.";
  if (/\b407\b|Proxy Authentication/.test(cause)) return "Check the login in HTTPS_PROXY or HTTP_PROXY.";
  if (cause === "bad port") return "The Fetch standard bars this port. Serve it on another.";
  return undefined;
}

function guardedDispatcher(url: URL, env: Env): Dispatcher {
  return dispatcherFor(url, env).compose((dispatch) => (options, handler) => {
    if (String(options.origin) === url.origin) return dispatch(options, handler);
    const headers = Object.entries(options.headers ?? {}).filter(([name]) => HARMLESS_HEADER.test(name));
    return dispatch({ ...options, headers: Object.fromEntries(headers) }, handler);
  });
}

function dispatcherFor(url: URL, env: Env): Dispatcher {
  const exceptions = (env.no_proxy || env.NO_PROXY || "").split(/[\s,]+/);
  const isDirect = THIS_MACHINE.includes(url.hostname) || exceptions.some((exception) => covers(exception, url));
  const proxy = isDirect ? "" : proxyFor(url, env);
  const routes = { httpProxy: proxy, httpsProxy: proxy, noProxy: [...THIS_MACHINE, ...exceptions].join() };
  const key = JSON.stringify(routes);
  // Many proxies open tunnels only to port 443, so plain http is forwarded.
  const options = { ...routes, proxyTunnel: false, headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher = dispatchers.get(key) ?? new EnvHttpProxyAgent(options);
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

/** As with curl, a lower-case variable comes first, and the proxy's scheme may be left out. */
function proxyFor({ protocol }: URL, env: Env): string {
  const lowerCase = protocol.replace(":", "_proxy");
  const name = [lowerCase, lowerCase.toUpperCase()].find((name) => env[name]?.trim());
  if (!name) return "";
  const address = (env[name] ?? "").trim().replace(/^(?!\w+:\/\/)/, "http://");
  if (/^https?:/i.test(address) && URL.canParse(address)) return address;
  // The value may hold a password, so it is not quoted.
  throw new PolpoError("invalid_config", `${name} is not the address of an HTTP proxy, such as http://host:port`);
}

/** The exceptions that undici does not read: `*` within a list, a range of addresses, and IPv6 without brackets. */
function covers(exception: string, { hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(exception) ?? [];
  const version = isIP(host);
  if (!version || isIP(network) !== version) return exception === "*" || exception === host;
  if (Number(bits) > (version === 4 ? 32 : 128)) return false;
  const [range, family] = [new BlockList(), version === 4 ? "ipv4" : "ipv6"] as const;
  range.addSubnet(network, Number(bits), family);
  return range.check(host, family);
}
