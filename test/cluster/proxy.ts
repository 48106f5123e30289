import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** The message that prepares COMMIT. From then on, only its name is sent. */
const PARSE_COMMIT = /(s\d+)\0COMMIT\0/;

/** Stands between a node and PostgreSQL on loopback, and cuts the connection at the worst moments. */
export async function startProxy(databaseUrl) {
  const target = new URL(databaseUrl);
  const sockets = new Set();
  let plan = null;
  let isDown = false;

  const server = createServer((client) => {
    if (isDown) return void client.destroy();
    const database = connect(Number(target.port), target.hostname);
    let commitName = null;
    let isMarked = false;
    let isDeaf = false;
    const cut = () => {
      for (const socket of [client, database]) socket.destroy();
    };
    for (const socket of [client, database]) {
      sockets.add(socket);
      socket.setNoDelay().on('error', cut).on('close', cut);
    }
    client.on('data', (chunk) => {
      const text = chunk.toString('latin1');
      commitName ??= text.match(PARSE_COMMIT)?.[1];
      isMarked ||= plan !== null && text.includes(plan.marker);
      if (!isMarked || !text.includes(`\0${commitName}\0`)) return void database.write(chunk);
      const { lose, staysDown, done } = plan;
      plan = null;
      isDown = staysDown;
      isDeaf = true;
      client.on('close', done);
      if (lose === 'commit') cut();
      else database.write(chunk);
    });
    database.on('data', (chunk) => {
      if (!isDeaf) client.write(chunk);
      else if (chunk.includes('COMMIT\0')) for (const socket of isDown ? sockets : [client, database]) socket.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });

  return {
    url: databaseUrl.replace(target.host, `127.0.0.1:${server.address().port}`),
    /** Loses the `commit` of the next transaction that carries the marker, or the `reply` to it. Resolves when it has. */
    lose: (lose, marker, { staysDown = false } = {}) =>
      new Promise((done) => {
        plan = { lose, marker, staysDown, done };
      }),
    cutAll() {
      for (const socket of sockets) socket.destroy();
    },
    comeBack() {
      isDown = false;
    },
  };
}
