import { type Command, InvalidArgumentError, Option } from 'commander';
import { AUDIENCES } from '../../../core/campaign-audience.js';
import { CAMPAIGN_STATES } from '../../../core/words.js';
import { callsDaemon, examples, wholeNumber } from '../options.js';

const ACTIONS = {
  pause: 'stop sending, and keep the rest',
  resume: 'go on after a pause',
  cancel: 'skip all that has not been sent',
} as const;

const SEND_EXITS = `
Exit codes:
  0  every row went, had opted out, or was messaged too recently
  1  refused or cancelled, or some rows were rejected, failed, expired or are in doubt
  2  the command line is wrong
  3  the daemon is away or full
  4  started, and then paused or lost from sight: do not send the file again`;

const managing = () => import('./manage.js');

export function addCampaignCommands(program: Command): void {
  const campaign = program.command('campaign').description('send to a list, and follow what became of it');
  const about = (name: string, description: string): Command =>
    callsDaemon(campaign.command(name).description(description).argument('<id>', 'such as cmp_00000001'));

  addSend(campaign);
  callsDaemon(campaign.command('list').description('list campaigns, newest first'))
    .addOption(new Option('--state <state>', 'only those in this state').choices(CAMPAIGN_STATES))
    .option('--tenant <name>', 'only this tenant’s')
    .option('--from <number>', 'only those from this number')
    .option('--search <text>', 'only those with this in their name')
    .option('--limit <count>', 'how many', wholeNumber(1, 500), 20)
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action(async (options) => (await managing()).list(options));
  about('show', 'print a campaign’s progress and forecast')
    .option('--watch', 'follow it to its end, with the exit codes of send')
    .action(async (id, options) => (await managing()).showOne(id, options));
  for (const [verb, description] of Object.entries(ACTIONS)) {
    about(verb, description).action(async (id, options) => (await managing()).control(verb, id, options));
  }
  about('delete', 'delete a draft').action(async (id, options) => (await managing()).remove(id, options));
  about('retry', 'requeue the failures that may now succeed')
    .option('--include-unknown', 'also rows in doubt, whose recipients may get the message twice')
    .action(async (id, options) => (await managing()).retry(id, options));
  about('report', 'print a CSV line for each row of its file')
    .option('-o, --output <file>', 'write it to this new file')
    .action(async (id, options) => (await import('./report.js')).report(id, options));
}

function addSend(campaign: Command): void {
  const templateOption = (flags: string, description: string, ...rivals: string[]): Option =>
    new Option(flags, description).conflicts(['content', ...rivals]);
  const send = campaign
    .command('send')
    .description('check a list, start a campaign to it, and show its progress')
    .argument('[file]', 'CSV, xlsx or JSON Lines, with a header row')
    .requiredOption('--from <number>', 'the name of the sending number')
    .option('--name <name>', 'of the campaign (default: the file’s)')
    .option('--tenant <name>', 'needed with the adminKey')
    .option('--dry-run', 'only check, and print the wording of sample rows')
    .addOption(new Option('--test-to <phone>', 'only send the first row’s message to this person').conflicts('dryRun'))
    .option('--allow-repeat', 'start although most of these people have just been sent the same')
    .option('--strict', 'start only if no row is rejected')
    .option('--no-wait', 'return once it has started');
  callsDaemon(send)
    .optionsGroup('What to send:')
    .addOption(templateOption('--template <name>', 'an approved template'))
    .addOption(templateOption('--language <code>', 'its language, such as en_GB'))
    .addOption(templateOption('--language-column <column>', 'each row’s language', 'language'))
    .addOption(templateOption('--param <[name=]column...>', 'the columns that fill its body, in order or by name'))
    .addOption(templateOption('--header-param <[name=]column>', 'the column that fills a text header'))
    .addOption(templateOption('--header-image <file>', 'a file or a URL', 'headerParam'))
    .addOption(templateOption('--header-video <file>', 'a file or a URL', 'headerParam', 'headerImage'))
    .addOption(
      templateOption('--header-document <file>', 'a file or a URL', 'headerParam', 'headerImage', 'headerVideo'),
    )
    .addOption(templateOption('--header-filename <name>', 'of that document (default: the file’s)'))
    .addOption(templateOption('--button-param <[index=]column...>', 'the columns that end its URL buttons, from 0'))
    .option('--content <file>', 'instead of these: any message as JSON, with {{column}} in its strings')
    .option('--default <column=text>', 'what stands in for an empty cell; may be repeated', defaults)
    .optionsGroup('When:')
    .option('--rate <number>', 'at most this many messages a second, such as 5 or 0.5', rate)
    .option('--send-at <time>', 'such as 2030-01-31T09:00:00Z (default: now)')
    .option('--expires-at <time>', 'skip what has not gone by then (default: 30 days on)')
    .option('--send-window <from-to>', 'local hours, such as 09:00-21:00', hours)
    .option('--time-zone <zone>', 'of those hours, such as Europe/London')
    .option('--time-zone-column <column>', 'each row’s time zone')
    .optionsGroup('Reading the file:')
    .option('--phone-column <column>', 'default: found by its usual names')
    .option('--country <country>', 'for numbers with no country code, such as BR')
    .option('--country-column <column>', 'each row’s country')
    .option('--sheet <name>', 'default: the first with a phone column')
    .option('--encoding <name>', 'of a text file, such as windows-1252 (default: UTF-8)')
    .option('--keep <columns>', 'more columns for the report and follow-ups, such as city,tier')
    .optionsGroup('A follow-up, in place of a file:')
    .option('--from-campaign <id>', 'take the rows of this campaign')
    .addOption(new Option('--who <who>', 'which of them').choices(AUDIENCES))
    .addHelpText(
      'after',
      examples(
        'fairlane campaign send list.xlsx --from shop --template spring_sale --language en_GB --param name code --dry-run',
        'fairlane campaign send list.csv --from shop --content offer.json --send-window 09:00-21:00 --time-zone Asia/Kolkata',
        'fairlane campaign send --from-campaign cmp_00000001 --who unread --from shop --template last_day --language en_GB',
      ),
    )
    .addHelpText('after', SEND_EXITS)
    .action(async (file, options) => {
      if (!options.fromCampaign !== !options.who) send.error('error: --from-campaign goes together with --who');
      if (!file === !options.fromCampaign)
        send.error('error: say whom to send to, with a file or with --from-campaign');
      if (!options.content && !(options.template && (options.language || options.languageColumn))) {
        send.error('error: say what to send, with --template and --language, or with --content');
      }
      if (!options.sendWindow !== !(options.timeZone || options.timeZoneColumn)) {
        send.error('error: --send-window goes together with --time-zone or --time-zone-column');
      }
      await (await import('./send.js')).send(file, options);
    });
}

function defaults(flag: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, column, text] = /^([^=]+)=(.+)$/.exec(flag) ?? [];
  if (column && text) return { ...earlier, [column]: text };
  throw new InvalidArgumentError('Write a column and its text, such as name=friend.');
}

function rate(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Write messages a second, such as 5 or 0.5.');
}

function hours(text: string): { from: string; to: string } {
  const [, from, to] = /^(\d\d?:\d\d)-(\d\d?:\d\d)$/.exec(text) ?? [];
  if (from && to) return { from: from.padStart(5, '0'), to: to.padStart(5, '0') };
  throw new InvalidArgumentError('Write two times of day, such as 09:00-21:00.');
}
