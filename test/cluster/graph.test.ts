import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../src/index.js';
import { MESSAGES, metaMessage, TOKEN } from '../dropin/graph.js';
import { callApi, person, range, recordingLogger, startRig } from '../support/rig.js';

test('a Graph caller gets the provider’s reply on whichever node it calls, and the store does not keep it', async () => {
  const rig = await startRig();
  const other = await start(rig.config, recordingLogger());
  onTestFinished(() => other.stop());
  rig.mock.intercept(() => ({ messageStatus: 'accepted' }));

  const answers = await Promise.all(
    range(300).map((index) =>
      callApi((index % 2 ? other : rig.sender).url, 'POST', MESSAGES, metaMessage({ to: person(index) }), TOKEN),
    ),
  );
  const wamidTo = (index) => rig.mock.accepted.find(({ to }) => to === person(index)).wamid;
  expect(answers.map(({ body }) => body.messages)).toEqual(
    range(300).map((index) => [{ id: wamidTo(index), message_status: 'accepted' }]),
  );

  const client = new pg.Client(rig.config.store);
  await client.connect();
  onTestFinished(() => client.end());
  const { rows } = await client.query('SELECT history FROM results');
  expect(rows.map(({ history }) => 'reply' in (JSON.parse(history) ?? {}))).toEqual(range(300).map(() => false));
});
