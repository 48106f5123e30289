import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'amqplib';
import { freePort, launch } from './programs.js';

// Nothing here imports vitest, because the benchmarks use it too.

/** The script itself. Debian's wrapper in /usr/sbin would switch to the system's user and folders. */
const SERVER = '/usr/lib/rabbitmq/bin/rabbitmq-server';
const BOOT_TIMEOUT_MS = 110_000;

export function findRabbit() {
  return existsSync(SERVER) ? SERVER : undefined;
}

/**
 * A real broker with its own folder, name server (epmd) and loopback ports.
 * `kill()` is `kill -9`. `restart()` ends it cleanly if it runs, and brings it back at the same `url` with the same data.
 * `stop()` leaves nothing.
 */
export async function startRabbit() {
  const folder = mkdtempSync(join(tmpdir(), 'fairlane-rabbit-'));
  const [amqpPort, nodePort, epmdPort] = await Promise.all([freePort(), freePort(), freePort()]);
  const url = `amqp://guest:guest@127.0.0.1:${amqpPort}`;
  writeFileSync(join(folder, 'rabbitmq.conf'), `listeners.tcp.1 = 127.0.0.1:${amqpPort}\nlog.console = true\n`);
  const env = {
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    HOME: folder,
    ERL_EPMD_ADDRESS: '127.0.0.1',
    ERL_EPMD_PORT: String(epmdPort),
    ERL_FLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
    // Makes the script become the broker instead of forking it, so that a signal reaches the broker itself.
    RUNNING_UNDER_SYSTEMD: 'true',
    RABBITMQ_NODENAME: 'fairlane@localhost',
    RABBITMQ_DIST_PORT: String(nodePort),
    RABBITMQ_SCHEDULER_BIND_TYPE: 'u',
    RABBITMQ_CONF_ENV_FILE: join(folder, 'env.conf'),
    RABBITMQ_CONFIG_FILE: join(folder, 'rabbitmq.conf'),
    RABBITMQ_CONFIG_FILES: join(folder, 'conf.d'),
    RABBITMQ_ADVANCED_CONFIG_FILE: join(folder, 'advanced.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, 'plugins'),
    RABBITMQ_MNESIA_BASE: join(folder, 'data'),
    RABBITMQ_LOG_BASE: join(folder, 'log'),
  };
  const epmd = launch('epmd', [], { cwd: folder, env });
  let broker: ReturnType<typeof launch> | undefined;

  const kill = async () => broker?.kill();
  const restart = async () => {
    await broker?.kill('SIGTERM');
    broker = launch(SERVER, [], { cwd: folder, env });
    await untilItAnswers(url, broker);
  };
  const stop = async () => {
    await Promise.all([kill(), epmd.kill()]);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  await restart().catch(async (error) => {
    await stop();
    throw error;
  });
  return { url, kill, restart, stop };
}

async function untilItAnswers(url, broker) {
  for (const deadlineMs = Date.now() + BOOT_TIMEOUT_MS; !broker.hasEnded && Date.now() < deadlineMs; await sleep(100)) {
    const connection = await connect(url).catch(() => undefined);
    if (connection) return connection.close();
  }
  throw new Error(`RabbitMQ did not start:\n${broker.output}`);
}
