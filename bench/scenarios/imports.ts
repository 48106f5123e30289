import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../harness/api.js';
import { startDaemon } from '../harness/fairlane.js';
import type { Report } from '../harness/figures.js';
import { peakResidentMb } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { writeCsv, writeXlsx } from '../harness/recipient-files.js';
import { labelled, type Scenario, type Trial } from '../harness/scenario.js';
import { elapsedMs, nowMs } from '../harness/time.js';
import { prepareReplies, reportWaits, waitsMsDuring } from '../harness/waits.js';

const WRITERS = { CSV: writeCsv, xlsx: writeXlsx };

async function timeControls(api: Api, id: string, rows: number, report: Report): Promise<void> {
  const time = async (name: string, call: (id: string) => Promise<unknown>): Promise<void> => {
    await sleep(200);
    report(name, await elapsedMs(() => call(id)), 'ms', { atMost: 50 });
  };
  await api.startCampaign(id);
  await time('progress', api.getCampaign);
  await time('pause', api.pauseCampaign);
  await api.resumeCampaign(id);
  await time('cancel', api.cancelCampaign);
  const { state, counts } = await api.getCampaign(id);
  const counted = Object.values(counts).reduce((sum, count) => sum + count);
  assert(
    state === 'cancelled' && counted === rows,
    `The campaign is ${state}, with ${counted} of ${rows} rows counted.`,
  );
}

function importRows(trial: Trial, format: keyof typeof WRITERS, rows: number): Promise<{ ms: number; peakMb: number }> {
  return trial.scope.within(async (scope) => {
    const report = labelled(trial.report, `${rows.toLocaleString('en')} rows of ${format}`);
    const file = WRITERS[format](scope, rows);
    const provider = await startCounter(scope, { latencyMs: 100 });
    const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: 1000 });
    await prepareReplies(trial, fairlane);

    const startMs = nowMs();
    const importing = fairlane.run('importCampaign', { file, rows });
    const [ms, peakMb, waitsMs] = await Promise.all([
      importing.then(() => nowMs() - startMs),
      peakResidentMb(fairlane, importing),
      waitsMsDuring(importing, { fairlane, provider }),
    ]);
    report('import', ms / 1000, 's', { atMost: 20 });
    report('peak resident', peakMb, 'MB', { atMost: 300 });
    reportWaits(report, waitsMs, { p99: 50 });
    await timeControls(fairlane.api, await importing, rows, report);
    await checkSentOnce(provider);
    return { ms, peakMb };
  });
}

export const imports: Scenario = {
  about: '1,000,000 rows of CSV and 200,000 of xlsx, with replies meanwhile; then progress, pause and cancel',
  async run(trial) {
    const rows = trial.scale(1_000_000, 10_000);
    const [tenth, whole] = [await importRows(trial, 'CSV', rows / 10), await importRows(trial, 'CSV', rows)];
    trial.report('ten times the rows: time', whole.ms / tenth.ms, '×', { atMost: 12 });
    trial.report('ten times the rows: memory', whole.peakMb / tenth.peakMb, '×', { atMost: 1.2 });
    await importRows(trial, 'xlsx', rows / 5);
  },
};
