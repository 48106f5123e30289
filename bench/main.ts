import { lineOf, Scoreboard } from './harness/figures.js';
import { command, machine, type Options, scaleOf, wholeNumber, writeJson } from './harness/options.js';
import type { Scenario, Trial } from './harness/scenario.js';
import { runProgram, type Scope } from './harness/scope.js';
import { storeWith } from './harness/stores.js';
import { limited, nowMs } from './harness/time.js';
import { SCENARIOS } from './scenarios/index.js';

const LIMIT_MINUTES = 15;

const program = command('npm run bench --', 1)
  .description('Measures the built package. A missed target is reported; counts that do not add up exit with 1.')
  .argument('[scenario...]', 'default: throughput and replies')
  .option('--list', 'name the scenarios')
  .option('--all', 'every scenario but the long ones')
  .option('--minutes <count>', 'the length of the soak', wholeNumber, 20)
  .option('--cases <names>', 'only these cases of neighbours', (text) => text.split(','))
  .option('--times <count>', 'only this multiple of their size; default: 1 and 10', wholeNumber)
  .option('--stores <folder>', 'keep the large stores there, to use them again within their 72 hours')
  .parse();
const options = program.opts<
  Options & Pick<Trial, 'minutes' | 'cases' | 'times'> & { list?: boolean; all?: boolean; stores?: string }
>();

function chosen(): [string, Scenario][] {
  const unknown = program.args.find((name) => !Object.hasOwn(SCENARIOS, name));
  if (unknown) program.error(`There is no scenario "${unknown}". Choose from ${Object.keys(SCENARIOS).join(', ')}.`);
  return Object.entries(SCENARIOS).filter(([name, { set }]) => {
    if (program.args.includes(name)) return true;
    return options.all ? set !== 'long' : program.args.length === 0 && set === 'default';
  });
}

function runOnce(scope: Scope, scenario: Scenario, storesFolder: string, { report }: Scoreboard): Promise<void> {
  const { minutes, cases, times } = options;
  const trial = { scope, scale: scaleOf(options), report, minutes, cases, times };
  const work = scenario.run({ ...trial, storeWith: (queued) => storeWith(scope, storesFolder, queued) });
  return limited(LIMIT_MINUTES + (scenario.set === 'long' ? minutes : 0), work);
}

async function measure(scope: Scope): Promise<void> {
  const scenarios = chosen();
  const storesFolder = options.stores ?? scope.folder();
  const results: Record<string, object> = {};
  console.log(machine(options));
  for (const [name, scenario] of scenarios) {
    console.log(`\n${name}: ${scenario.about}`);
    const [startMs, board] = [nowMs(), new Scoreboard()];
    let failure: string | undefined;
    try {
      for (let run = 0; run < options.runs; run++) {
        await scope.within((scope) => runOnce(scope, scenario, storesFolder, board));
      }
      if (options.runs > 1) console.log(['  Medians:', ...board.medians().map(lineOf)].join('\n'));
      console.log(`  The counts add up. It took ${Math.round((nowMs() - startMs) / 1000)} s.`);
    } catch (error) {
      if (scope.isClosed) return;
      failure = (error as Error).message;
      console.log(`  FAILED: ${failure}`);
      process.exitCode = 1;
    }
    results[name] = { figures: board.medians(), failure };
    writeJson(options, results);
  }
}

if (options.list) for (const [name, { about }] of Object.entries(SCENARIOS)) console.log(name.padEnd(18) + about);
else await runProgram(measure);
