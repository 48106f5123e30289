import { WAYS_IN } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { selfSigned } from '../harness/servers.js';
import type { CounterOptions } from '../programs/counter.js';

export const tls: Scenario = {
  about: 'Throughput to a provider behind TLS, handshakes included, beside plain HTTP (needs openssl)',
  async run({ scope, scale, report }) {
    const { file, tls } = await selfSigned(scope);
    const env = { NODE_EXTRA_CA_CERTS: file };
    for (const [wayIn, start] of WAYS_IN) {
      const speedWith = (options: CounterOptions) =>
        scope.within(async (scope) => {
          const provider = await startCounter(scope, options);
          return batchSpeed(scope, start, { provider, numbers: 20, count: scale(100_000, 100), env });
        });
      const plain = await speedWith({});
      const secure = await speedWith({ tls });
      const own = labelled(report, wayIn);
      reportSpeed(labelled(own, 'plain'), 'messages', plain);
      reportSpeed(labelled(own, 'TLS'), 'messages', secure);
      own('slower by', 100 * (1 - secure.perSecond / plain.perSecond), '%', { atMost: 25 });
    }
  },
};
