#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { FairlaneError } from '../core/refusal.js';
import { addCampaignCommands } from '../entry/cli/campaign/index.js';
import { addDaemonCommands, addMessageCommands, addTrialCommands } from '../entry/cli/commands.js';
import { EXIT, exitCodeOf } from '../entry/cli/exit-codes.js';
import { addControlCommands, addRecordCommands } from '../entry/cli/operate/commands.js';
import { jsonLines, note } from '../entry/cli/output/print.js';
import { VERSION } from '../version.js';

const program = new Command('fairlane')
  .description('A WhatsApp Cloud API sender in which support replies overtake campaigns.')
  .version(VERSION)
  .helpCommand(false)
  .showHelpAfterError('(--help lists the options, with examples)')
  .addHelpText('after', '\nNew here? Run `fairlane demo`, and then `fairlane init --mock`.')
  .exitOverride();

addTrialCommands(program.commandsGroup('With no account:'));
addDaemonCommands(program.commandsGroup('Running it:'));
addMessageCommands(program.commandsGroup('With a running daemon (FAIRLANE_URL, FAIRLANE_KEY):'));
addCampaignCommands(program);
addControlCommands(program.commandsGroup('Stopping and mending:'));
addRecordCommands(program.commandsGroup('Records and keys:'));

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

let wantsJson = false;
program.hook('preAction', (_program, command) => {
  wantsJson = command.opts().json === true;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && EXIT.usage;
  else if (error instanceof FairlaneError) {
    note(...(wantsJson ? jsonLines({ error }) : [`fairlane: ${error.message}`]));
    process.exitCode = exitCodeOf(error);
  } else throw error;
}
