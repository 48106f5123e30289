import { startEmbedded } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';

/** The busy numbers share a total rate, so that both sides send equally fast. */
const CASES = [
  { label: 'at their rates', totalRate: 8000 },
  { label: 'with no limit', totalRate: 100_000_000 },
];

export const tenants: Scenario = {
  about: 'CPU per message with 10,000 tenants and numbers, 200 of them saturated, against that with 20',
  async run({ scope, scale, report: reportAll }) {
    const count = scale(60_000, 1000);
    for (const { label, totalRate } of CASES) {
      const report = labelled(reportAll, label);
      const cpuMicros = async (numbers: number, busy: number): Promise<number> => {
        const speed = await scope.within(async (scope) => {
          const provider = await startCounter(scope);
          return batchSpeed(scope, startEmbedded, { provider, numbers, busy, rate: totalRate / busy, count });
        });
        reportSpeed(labelled(report, `${busy} of ${numbers}`), 'messages', speed);
        return speed.cpuMicrosEach;
      };
      const [few, many] = [await cpuMicros(20, 20), await cpuMicros(scale(10_000, 500), 200)];
      report('CPU for each, many against few', many / few, '×', { atMost: 1.5 });
    }
  },
};
