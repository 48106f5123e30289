#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { FairlaneError } from '../core/refusal.js';
import { VERSION } from '../version.js';
import { EXIT, exitCodeOf } from './exit-codes.js';
import { jsonLines, note } from './output/print.js';

const program = new Command('fairlane').version(VERSION).exitOverride();

program
  .command('serve')
  .description('run the daemon')
  .option('-c, --config <file>', 'YAML or JSON', 'fairlane.yaml')
  .action(async (options) => (await import('./serve.js')).serve(options));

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
