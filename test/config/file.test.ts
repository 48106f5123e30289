// biome-ignore-all lint/suspicious/noTemplateCurlyInString: configuration files write variables this way
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { readConfigFile } from '../../src/config/file.js';
import { resolveConfig } from '../../src/config/resolve.js';
import { FairlaneError } from '../../src/core/refusal.js';

const folder = mkdtempSync(join(tmpdir(), 'fairlane-config-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(text, env = {}) {
  const path = join(folder, 'fairlane.yaml');
  writeFileSync(path, text);
  return readConfigFile(path, env);
}

function example(name) {
  const text = readFileSync(new URL(`../../config/${name}`, import.meta.url), 'utf8');
  const variables = [...text.matchAll(/\$\{(\w+)\}/g)].map(([, variable], index) => [variable, `hush${1000 + index}`]);
  return {
    text,
    env: { ...Object.fromEntries(variables), DATABASE_URL: 'postgres://db/x', RABBITMQ_URL: 'amqp://mq' },
  };
}

test.each(['minimal.yaml', 'platform.yaml'])('reads %s, also as Windows saves it and as JSON', async (name) => {
  const { text, env } = example(name);
  const config = await read(text, env);
  expect(resolveConfig(config).numbers.get('shop').phoneNumberId).toBe('200000000000001');
  expect(await read(`\uFEFF${text.replaceAll('\n', '\r\n')}`, env)).toEqual(config);
  expect(await read(JSON.stringify(config, null, '\t'))).toEqual(config);
  expect(await read(text.replaceAll('\n', '\r'), env)).toEqual(config);
});

test('listens by default, and keeps the store beside the file', async () => {
  expect(await read('adminKey: k')).toEqual({
    adminKey: 'k',
    listen: '127.0.0.1:8080',
    store: join(folder, 'fairlane.db'),
  });
  expect((await read('store: postgres://db/x')).store).toBe('postgres://db/x');
});

test('the schema decides what is a number', async () => {
  const config = await read(
    'adminKey: 007\nnumbers:\n  1: { account: a, phoneNumberId: 12345678901234567891, tenants: [2024], rate: "80", reserve: 4 }',
  );
  expect(config.adminKey).toBe('007');
  expect(config.numbers[1]).toEqual({
    account: 'a',
    phoneNumberId: '12345678901234567891',
    tenants: ['2024'],
    rate: 80,
    reserve: 4,
  });
});

test('a variable fills one value and nothing else', async () => {
  const env = { T: 't', RATE: '20', ON: 'true', ODD: 'x"\nslots: 1 # ${T} $&' };
  const config = await read(
    '# ${UNSET}\nsecretsKey: "a-${ODD}"\naccounts:\n  a: { token: ${T}, rate: ${RATE}, marketingEndpoint: ${ON} }',
    env,
  );
  expect(config.accounts.a).toEqual({ token: 't', rate: 20, marketingEndpoint: true });
  expect([config.secretsKey, config.slots]).toEqual([`a-${env.ODD}`, undefined]);
});

test('takes anchors, merges and empty headings', async () => {
  const { tenants, lanes } = await read(
    'lanes:\ntenants:\n  a: &big { weight: 1.5 }\n  b: { <<: *big, key: k }\n  c:\n',
  );
  expect(tenants).toEqual({ a: { weight: 1.5 }, b: { weight: 1.5, key: 'k' }, c: {} });
  expect(lanes).toEqual({});
});

const doublingAliases = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');

test.each([
  ['an unset variable', 'adminKey: ${KEY}', 'adminKey needs the environment variable KEY'],
  ['a shell default', 'adminKey: ${KEY:-hush}', 'Defaults and expressions are not supported'],
  ['an empty key', 'tenants:\n  a:\n    key:', 'tenants.a.key is empty'],
  ['a tab', 'accounts:\n\ta: hush', 'line 2, column 1 is indented with a tab'],
  ['an open quote', 'slots: 1\nadminKey: "hush', 'line 2'],
  ['a repeated key', 'adminKey: hush\nadminKey: hush', 'line 2, column 1 repeats a key'],
  ['a secret read as a tag', 'adminKey: !hush', 'Put the value in quotes'],
  ['a secret read as an alias', 'adminKey: *hush', 'Quote a value that starts with *'],
  ['a secret read as a key', 'accounts: { a: { token:hush } }', 'accounts.a.token… is not a known key'],
  ['an ambiguous figure', 'slots: 1.000', 'slots is "1.000"'],
  ['a prototype', '__proto__: { slots: 1 }', '__proto__ is not a known key'],
  ['an empty file', '# nothing', 'holds no settings'],
  ['two documents', 'slots: 1\n---\nslots: 2', 'line 2, column 1 starts a second document'],
  ['UTF-16', Buffer.from('\uFEFFslots: 1', 'utf16le'), 'Save it as UTF-8'],
  ['a huge file', '#'.repeat(5 * 2 ** 20), 'larger than 4 MiB'],
  ['deep nesting', `a: ${'['.repeat(5000)}${']'.repeat(5000)}`, 'nested too deeply'],
  ['multiplying aliases', `k0: &a0 [x]\n${doublingAliases}`, 'aliases that cannot be expanded'],
])('refuses %s and shows no secret', async (_, text, message) => {
  const error = await read(text).catch((refusal) => refusal);
  expect(error).toMatchObject({ code: 'invalid_config', message: expect.stringContaining(message) });
  expect(JSON.stringify(error)).not.toContain('hush');
});

test('names a missing file', async () => {
  await expect(readConfigFile(join(folder, 'none.yaml'))).rejects.toThrow('none.yaml does not exist');
});

test('a damaged file gives settings or a refusal without secrets', async () => {
  const { text, env } = example('platform.yaml');
  const pieces = [...'\n\t :-{}[],"\'#&*!|>%?0', '', '${', '<<: ', '~', '__proto__', '---\n', '&a ', '*a'];
  const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(12), fc.constantFrom(...pieces)), {
    minLength: 1,
    maxLength: 3,
  });
  const survives = async (changes) => {
    const damaged = changes.reduce(
      (sofar, [at, cut, piece]) => sofar.slice(0, at) + piece + sofar.slice(at + cut),
      text,
    );
    const result = await read(damaged, env)
      .then(resolveConfig)
      .catch((error) => error);
    if (result.lanes) return;
    expect(result).toBeInstanceOf(FairlaneError);
    expect(JSON.stringify(result)).not.toContain('hush');
  };
  await fc.assert(fc.asyncProperty(edits, survives), { seed: 1, numRuns: 300 });
});
