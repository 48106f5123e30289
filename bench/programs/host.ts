import { type Config, type Sender, start } from 'fairlane';
import { expose } from '../harness/remote.js';
import { runnerOn, type WorkloadName } from '../workloads/index.js';

// An application with fairlane embedded in it.

let sender: Sender;

const program = expose({
  async start(config: Config): Promise<void> {
    sender = await start(config);
  },
  run: (name: WorkloadName, input: unknown) => runnerOn(sender)(name, input as never),
  stop: () => sender.stop(),
});
export type HostProgram = typeof program;
