import { EnvHttpProxyAgent } from 'undici';
import { FairlaneError } from '../core/refusal.js';

/** Whether `proxyAgent` could choose a proxy. Sends are cheaper without one. */
export function hasProxy({ env } = process): boolean {
  return !!(env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY);
}

/** Follows `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. */
export function proxyAgent(options: EnvHttpProxyAgent.Options): EnvHttpProxyAgent {
  try {
    return new EnvHttpProxyAgent(options);
  } catch {
    // The library's error may quote the URL, and with it a password.
    const message = 'HTTPS_PROXY or HTTP_PROXY is not a URL. Write one such as http://proxy.example:3128.';
    throw new FairlaneError('unavailable', message);
  }
}
