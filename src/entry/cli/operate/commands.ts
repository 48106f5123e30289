import { type Command, Option } from 'commander';
import { ROLES } from '../../../core/settings.js';
import { LANES, MESSAGE_STATES } from '../../../core/words.js';
import { callsDaemon, examples, timeOrAgo, wholeNumber } from '../options.js';

const TIME = 'such as 2030-01-31T09:00:00Z, or 2h for that long ago';

function add(parent: Command, name: string, description: string, ...lines: string[]): Command {
  return callsDaemon(parent.command(name))
    .description(description)
    .addHelpText('after', examples(...lines.map((line) => `fairlane ${line}`)));
}

function withScope(command: Command): Command {
  return command
    .option('--tenant <name>', 'only this tenant; a tenant’s key implies its own')
    .option('--number <name>', 'only this number')
    .addOption(new Option('--lane <lane>', 'only this lane').choices(LANES));
}

function withFilters(command: Command): Command {
  return command
    .option('--tenant <name>', 'whose they are')
    .option('--from <number>', 'a number’s name')
    .option('--to <recipient>', 'an international number, or a user id')
    .addOption(new Option('--state <state>', 'their state').choices(MESSAGE_STATES))
    .option('--reason <reason>', 'why they failed or were skipped')
    .addOption(new Option('--lane <lane>', 'their lane').choices(LANES))
    .option('--campaign <id>', 'their campaign')
    .option('--provider-id <id>', 'the provider’s id')
    .option('--since <time>', `created from then: ${TIME}`, timeOrAgo)
    .option('--until <time>', 'created before then', timeOrAgo);
}

const limit = (): Option =>
  new Option('--limit <count>', 'the most to show').argParser(wholeNumber(1, 100_000)).default(50);

export function addControlCommands(program: Command): void {
  withScope(add(program, 'pause', 'stop sending, and keep the messages', 'pause --tenant acme --lane bulk', 'pause'))
    .option('--note <text>', 'why, for whoever finds it')
    .action(async (options) => (await import('./pauses.js')).pause(options));

  withScope(add(program, 'resume', 'end a pause', 'resume --tenant acme --lane bulk', 'resume pau_…', 'resume --all'))
    .argument('[id]', 'the pause (default: those made with the same options)')
    .addOption(new Option('--all', 'every pause that this key can end').conflicts(['tenant', 'number', 'lane']))
    .action(async (id, options) => (await import('./pauses.js')).resume(id, options));

  const messages = program.command('messages').description('list, cancel or retry messages by filter');
  withFilters(add(messages, 'list', 'list messages, newest first', 'messages list --state failed --since 1h'))
    .addOption(limit())
    .action(async (options) => (await import('./messages.js')).list(options));
  for (const [action, description, example] of [
    ['cancel', 'skip the queued messages that match', '--tenant acme --lane bulk --since 20m'],
    ['retry', 'queue failed and skipped ones again; unknown ones only by --state', '--state failed --since 2h'],
  ] as const) {
    withFilters(add(messages, action, description, `messages ${action} ${example}`))
      .option('--dry-run', 'only count them')
      .option('-y, --yes', 'do not ask first')
      .action(async (options) => (await import('./messages.js')).change(action, options));
  }

  add(program, 'reload', 'have the daemon read its configuration and token files again', 'reload').action(
    async (options) => (await import('./reload.js')).reload(options),
  );
}

export function addRecordCommands(program: Command): void {
  add(program, 'templates', 'list a number’s templates', 'templates --from shop')
    .requiredOption('--from <number>', 'a number’s name')
    .action(async (options) => (await import('./templates.js')).templates(options));

  add(program, 'usage', 'count priced messages by day', 'usage --since 2030-01-01 --until 2030-01-31 --csv > usage.csv')
    .option('--since <day>', 'the first day in UTC, or 7d for that long ago', timeOrAgo)
    .option('--until <day>', 'the last day', timeOrAgo)
    .option('--tenant <name>', 'only this tenant')
    .option('--number <name>', 'only this number')
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .action(async (options) => (await import('./usage.js')).usage(options));

  const events = program.command('events').description('follow a tenant’s events, or post them again');
  const withEvents = (command: Command): Command =>
    command
      .option('--tenant <name>', 'whose they are; needed with the adminKey')
      .option('--types <types>', 'such as inbound,message.failed,campaign.*');
  withEvents(add(events, 'tail', 'print events as they happen, until Ctrl-C', 'events tail --types inbound,alert'))
    .option('--since <time>', `start then, and not now: ${TIME}`, timeOrAgo)
    .action(async (options) => (await import('./events.js')).tail(options));
  withEvents(add(events, 'replay', 'post events to the tenant’s URL again', 'events replay --tenant acme --since 6h'))
    .requiredOption('--since <time>', TIME, timeOrAgo)
    .option('--until <time>', 'by default, now', timeOrAgo)
    .action(async (options) => (await import('./events.js')).replay(options));

  const keys = program.command('keys').description('make, list or revoke a tenant’s keys, with the adminKey');
  const withTenant = (command: Command): Command => command.requiredOption('--tenant <name>', 'whose key');
  withTenant(add(keys, 'create', 'make a key, and show it once', 'keys create --tenant acme --label shop --role send'))
    .option('--label <text>', 'what it is for')
    .addOption(new Option('--role <role>', 'what it may do').choices(ROLES).default('full'))
    .action(async (options) => (await import('./keys.js')).create(options));
  withTenant(add(keys, 'list', 'list keys, with their last use', 'keys list --tenant acme')).action(async (options) =>
    (await import('./keys.js')).list(options),
  );
  withTenant(add(keys, 'revoke', 'end a key at once', 'keys revoke --tenant acme key_…'))
    .argument('<id>', 'as `keys list` shows it')
    .action(async (id, options) => (await import('./keys.js')).revoke(id, options));

  add(program, 'audit', 'show who changed or stopped what', 'audit --tenant acme')
    .option('--tenant <name>', 'only what concerned this tenant')
    .addOption(limit())
    .action(async (options) => (await import('./audit.js')).audit(options));
}
