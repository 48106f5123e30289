import { type Command, Option } from 'commander';
import { LANES } from '../../core/words.js';
import { LOCAL } from './defaults.js';
import { callsDaemon, examples, jsonOption, repeated, wholeNumber } from './options.js';

// Only the options are declared here. A command's code is loaded when it runs, so that the others start fast.

const milliseconds = wholeNumber(0, 600_000);
const port = wholeNumber(0, 65_535);

function configOption(): Option {
  return new Option('-c, --config <file>', 'the configuration').default('fairlane.yaml');
}

export function addTrialCommands(program: Command): void {
  program
    .command('demo')
    .description('watch replies overtake a campaign, with no account')
    .option('--duration <time>', 'end by itself (default: at Ctrl-C, or 10s without a terminal)')
    .option('--port <port>', 'for the dashboard, on 127.0.0.1 (default: a free one)', port)
    .addOption(jsonOption())
    .addHelpText('after', examples('fairlane demo', 'fairlane demo --duration 10s --json'))
    .action(async (options) => (await import('./demo/demo.js')).demo(options));

  program
    .command('simulate')
    .description('run the scheduler over a workload, on a virtual clock')
    .argument('[file]', 'the workload, in YAML or JSON (default: an example)')
    .addOption(new Option('--policy <name...>', 'also run under this policy').choices(['weighted', 'strict']))
    .addOption(jsonOption())
    .addHelpText('after', examples('fairlane simulate', 'fairlane simulate workload.yaml --policy strict'))
    .action(async (file, options) => (await import('./simulate.js')).simulate(file, options));

  program
    .command('mock')
    .description('run a stand-in for the WhatsApp Cloud API')
    .option('--port <port>', 'on 127.0.0.1; 0 takes a free one', port, LOCAL.mockPort)
    .option('--latency <ms>', 'how long each answer takes', milliseconds, 100)
    .option('--jitter <ms>', 'up to this much longer', milliseconds)
    .option('--rate <count>', 'messages a second on each number (default: no limit)', wholeNumber(0, 10_000_000))
    .option('--webhook-url <url>', 'where to post statuses and inbound messages')
    .option('--webhook-secret <secret>', 'the app secret that signs them', LOCAL.mockAppSecret)
    .option('--fault <kind=share>', 'cut, hang, html502, CODE or late:CODE; may be repeated', repeated)
    .option('--seed <number>', 'the same seed gives the same faults', wholeNumber(0, 2 ** 31 - 1))
    .option('--ledger', 'keep every request in memory, for GET /_mock/ledger')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        `fairlane mock --webhook-url http://${LOCAL.listen}/webhooks/main`,
        'fairlane mock --rate 20 --fault 131000=2% --fault cut=0.5%',
      ),
    )
    .action(async (options) => (await import('./mock.js')).runMock(options));
}

export function addDaemonCommands(program: Command): void {
  program
    .command('init')
    .description('write a configuration with fresh keys')
    .addOption(configOption())
    .option('--mock', 'point it at `fairlane mock`, to send with no account')
    .addOption(jsonOption())
    .addHelpText('after', examples('fairlane init --mock', 'fairlane init --config /etc/fairlane.yaml'))
    .action(async (options) => (await import('./init.js')).init(options));

  program
    .command('check')
    .description('try a configuration against the provider, sending nothing')
    .addOption(configOption())
    .option('--offline', 'only validate the file')
    .addOption(jsonOption())
    .addHelpText('after', examples('fairlane check', 'fairlane check --config next.yaml --offline'))
    .action(async (options) => (await import('./check/check.js')).check(options));

  program
    .command('serve')
    .description('run the daemon: SIGTERM drains it, SIGHUP reloads it')
    .addOption(configOption())
    .addHelpText('after', examples('fairlane serve --config /etc/fairlane.yaml'))
    .action(async (options) => (await import('./serve.js')).serve(options));

  program
    .command('migrate-store')
    .description('copy a stopped SQLite store into an empty PostgreSQL database')
    .requiredOption('--from <file>', 'the SQLite store')
    .requiredOption('--to <url>', 'a postgres:// URL; PGPASSWORD may hold its password')
    .addOption(jsonOption())
    .addHelpText('after', examples('fairlane migrate-store --from fairlane.db --to postgres://db/fairlane'))
    .action(async (options) => (await import('./migrate-store.js')).migrateStore(options));
}

export function addMessageCommands(program: Command): void {
  const send = program
    .command('send')
    .description('send one message')
    .requiredOption('--from <number>', 'a number’s name in the configuration')
    .requiredOption('--to <recipient>', 'an international number, or a user id')
    .option('--tenant <name>', 'whose message it is; needed with the adminKey')
    .option('--text <text>', 'the text, or the caption of --file')
    .option('--file <file>', 'an image, video, audio file or document')
    .addOption(new Option('--template <name>', 'an approved template').conflicts(['text', 'file']))
    .addOption(new Option('--language <code>', 'the template’s, such as en_US').conflicts(['text', 'file']))
    .addOption(
      new Option('--param <[name=]value>', 'a parameter of its body; may be repeated')
        .argParser(repeated)
        .conflicts(['text', 'file']),
    )
    .addOption(
      new Option('--content <file>', 'any message object, as JSON').conflicts([
        'text',
        'file',
        'template',
        'language',
        'param',
      ]),
    )
    .addOption(new Option('--lane <lane>', 'can lower its lane, never raise it').choices(LANES))
    .option('--send-at <time>', 'such as 2030-01-31T09:00:00Z')
    .option('--ttl <time>', 'skip it if it has not left by then, such as 5m')
    .option('--idempotency-key <key>', 'the same key gives the same message')
    .addOption(
      new Option('--wait [state]', 'until it is accepted, or further').choices([
        'accepted',
        'sent',
        'delivered',
        'read',
      ]),
    )
    .option('--timeout <time>', 'the longest --wait', '1m')
    .addHelpText(
      'after',
      examples(
        'fairlane send --from shop --to +447700900123 --text "It ships today." --wait',
        'fairlane send --from shop --to +447700900123 --file invoice.pdf',
        'fairlane send --from shop --to +447700900123 \\',
        '  --template order_update --language en_GB --param Ada --param 1042',
      ),
    )
    .action(async (options) => {
      if ([options.text, options.file, options.template, options.content].every((given) => given === undefined))
        send.error('error: there is nothing to send. Give --text, --file, --template or --content.');
      if (options.template !== undefined && !options.language)
        send.error('error: --template needs --language, such as en_US.');
      await (await import('./send.js')).send(options);
    });
  callsDaemon(send);

  callsDaemon(program.command('status'))
    .description('show the lanes, numbers, holds and alerts')
    .addHelpText('after', examples('fairlane status', 'fairlane status --json | jq .lanes.interactive'))
    .action(async (options) => (await import('./status.js')).status(options));

  callsDaemon(program.command('explain'))
    .description('say why a message got its lane and slot, and why it waited')
    .argument('<id>', 'as `send` and the API give it')
    .addHelpText('after', examples('fairlane explain msg_…'))
    .action(async (id, options) => (await import('./explain.js')).explain(id, options));
}
