import { connect, createServer } from 'node:net';
import { listen } from '../harness/bare-http.js';
import { expose } from '../harness/remote.js';

// A proxy that makes a server on loopback seem further away.

const program = expose({
  /** Resolves with the URL by way of the proxy. The whole delay is on the way there, which takes one timer. */
  async listen(serverUrl: string, roundTripMs: number): Promise<string> {
    const url = new URL(serverUrl);
    const address = { host: url.hostname, port: Number(url.port), noDelay: true };
    const server = createServer({ noDelay: true }, (near) => {
      const far = connect(address);
      near.on('data', (chunk) => setTimeout(() => far.write(chunk), roundTripMs));
      near.on('error', () => {}).on('close', () => far.destroy());
      far.on('error', () => near.destroy()).pipe(near);
    });
    url.host = await listen(server);
    return url.href;
  },
});
export type LinkProgram = typeof program;
