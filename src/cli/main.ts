#!/usr/bin/env node
import { Command } from 'commander';
import { FairlaneError } from '../core/refusal.js';
import { VERSION } from '../version.js';

const program = new Command('fairlane').version(VERSION);

program
  .command('serve')
  .description('run the daemon')
  .option('-c, --config <file>', 'YAML or JSON', 'fairlane.yaml')
  .action(async (options) => (await import('./serve.js')).serve(options));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof FairlaneError)) throw error;
  console.error(`fairlane: ${error.message}`);
  process.exitCode = 1;
}
