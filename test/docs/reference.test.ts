import { Validator } from '@seriousme/openapi-schema-validator';
import { expect, test } from 'vitest';
import { Config } from '../../src/config/schema.js';
import { LANE_REASONS, MESSAGE_STATES, SKIP_REASONS, WAIT_REASONS } from '../../src/core/words.js';
import { ROUTES } from '../../src/entry/http/routes.js';
import { MessageQuery, MessageView, SendRequest } from '../../src/features/messages/schemas.js';
import { startRig } from '../support/rig.js';
import { textOf } from './pages.js';

const missingFrom = (page, words) => words.filter((word) => !textOf(page).includes(`\`${word}\``));

async function describedApi() {
  const { body: document } = await (await startRig()).http('GET', '/openapi.json');
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  );
  return { document, operations };
}

test('/openapi.json is valid, and has every route with its parameters and its refusals', async () => {
  const { document, operations } = await describedApi();
  expect(await new Validator().validate(document)).toEqual({ valid: true });

  const ids = operations.map(({ operationId }) => operationId);
  expect(ids.toSorted()).toEqual([...new Set(ROUTES.map(({ operationId }) => operationId))].sort());
  expect(ids).toHaveLength(ROUTES.length);
  for (const { path, parameters = [], responses } of operations) {
    const declared = parameters.flatMap((parameter) => (parameter.in === 'path' ? `{${parameter.name}}` : []));
    expect(declared, path).toEqual(path.match(/\{\w+\}/g) ?? []);
    const refusal = path.startsWith('/v{version}') ? 'GraphRefusal' : 'Refusal';
    expect(responses.default.content['application/json'].schema.$ref).toBe(`#/components/schemas/${refusal}`);
  }
  expect(document.paths['/v1/messages'].get.responses[200].content['application/json'].schema).toMatchObject({
    properties: { data: { items: { $ref: '#/components/schemas/Message' } } },
  });
});

test('docs/reference/api.md has exactly the routes of /openapi.json', async () => {
  const { operations } = await describedApi();
  const table = textOf('docs/reference/api.md').split('## Routes')[1].split('\n## ')[0];
  expect(table.match(/(?<=`)[A-Z]+ \/[^`]*/g).sort()).toEqual(
    operations.map(({ method, path }) => `${method} ${path}`).sort(),
  );
});

test('docs/reference/api.md has every field, state and reason of a message', () => {
  const fields = [SendRequest, MessageView, MessageQuery].flatMap(({ properties }) => Object.keys(properties));
  expect(missingFrom('docs/reference/api.md', [...fields, ...MESSAGE_STATES, ...SKIP_REASONS])).toEqual([]);
});

test('the reference has every reason for a lane and for a wait', () => {
  expect(missingFrom('docs/reference/lanes.md', LANE_REASONS)).toEqual([]);
  expect(missingFrom('docs/reference/monitoring.md', WAIT_REASONS)).toEqual([]);
});

function settingsIn({ properties = {}, patternProperties = {}, items }) {
  const parts = [...Object.values(properties), ...Object.values(patternProperties), ...(items ? [items] : [])];
  return [...Object.keys(properties), ...parts.flatMap(settingsIn)];
}

test('every setting is described', () => {
  const { rabbitmq, kafka, sqs, ...others } = Config.properties;
  const lacking = (page, properties) =>
    settingsIn({ properties }).filter((name) => !new RegExp(`[\`.]${name}[\`.]|\\b${name}(:| })`).test(textOf(page)));
  expect(lacking('docs/reference/configuration.md', others)).toEqual([]);
  expect(lacking('docs/guides/brokers.md', { rabbitmq, kafka, sqs })).toEqual([]);
});

test('docs/reference/embedding.md has every member of a Sender', async () => {
  const { sender } = await startRig();
  const members = [...Object.keys(sender), ...Object.getOwnPropertyNames(Object.getPrototypeOf(sender))];
  const own = members.filter((name) => name !== 'constructor' && !name.startsWith('_'));
  expect(own.filter((name) => !new RegExp(`[\`.]${name}[\`(]`).test(textOf('docs/reference/embedding.md')))).toEqual(
    [],
  );
});
