import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WAYS_IN } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import type { CounterOptions } from '../programs/counter.js';

const SELF_SIGNED =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=127.0.0.1 ' +
  '-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem';

export const tls: Scenario = {
  about: 'Throughput to a provider behind TLS, handshakes included, beside plain HTTP (needs openssl)',
  async run({ scope, scale, report }) {
    const folder = scope.folder();
    execFileSync('openssl', SELF_SIGNED.split(' '), { cwd: folder, stdio: 'pipe' });
    const read = (name: string): string => readFileSync(join(folder, name), 'utf8');
    const env = { NODE_EXTRA_CA_CERTS: join(folder, 'cert.pem') };
    for (const [wayIn, start] of WAYS_IN) {
      const speedWith = (options: CounterOptions) =>
        scope.within(async (scope) => {
          const provider = await startCounter(scope, options);
          return batchSpeed(scope, start, { provider, numbers: 20, count: scale(100_000, 100), env });
        });
      const plain = await speedWith({});
      const secure = await speedWith({ tls: { key: read('key.pem'), cert: read('cert.pem') } });
      const own = labelled(report, wayIn);
      reportSpeed(labelled(own, 'plain'), 'messages', plain);
      reportSpeed(labelled(own, 'TLS'), 'messages', secure);
      own('slower by', 100 * (1 - secure.perSecond / plain.perSecond), '%', { atMost: 25 });
    }
  },
};
