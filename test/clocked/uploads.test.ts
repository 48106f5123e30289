import { expect, test } from 'vitest';
import { person, template } from '../support/rig.js';
import { startWorld } from '../support/world.js';

async function startWithFile(upload) {
  const world = await startWorld({}, { provider: { upload } });
  const { id } = await world.until(world.sender.uploadMedia({ tenant: 'bank', contentType: 'text/plain', body: 'Hi' }));
  const components = [{ type: 'header', parameters: [{ type: 'document', document: { id } }] }];
  const named = (name) => ({ type: 'template', template: { ...template(name).template, components } });
  return {
    world,
    bulk: { tenant: 'bank', content: named('offer') },
    code: { tenant: 'bank', to: person(9000), content: named('login_code') },
  };
}

test('a login code goes as its upload ends, though hundreds of bulk messages wait for the same file', async () => {
  const answers = [];
  const { world, bulk, code } = await startWithFile(() => new Promise((resolve) => answers.push(resolve)));
  await world.sendMany(520, bulk);
  await world.advance('16s');
  const urgent = await world.send(code);
  await world.advance('100ms');
  answers[0](200);
  await world.advance('500ms');
  expect(await world.get(urgent)).toMatchObject({ lane: 'critical', state: 'accepted' });
});

test.each(['bulk', 'code'])('after an outage of uploads, a new %s message repeats its own within 5 s', async (kind) => {
  let status = 500;
  const { world, ...messages } = await startWithFile(async () => status);
  const old = await world.send({ ...messages.bulk, to: person(2) });
  await world.advance('10m');
  await world.until(world.sender.cancelMessage(old.id));
  const fresh = await world.send(messages[kind]);
  await world.advance('7s');
  status = 200;
  await world.advance('5s');
  expect(await world.get(fresh)).toMatchObject({ state: 'accepted' });
});
