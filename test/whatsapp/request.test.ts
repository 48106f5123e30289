import { expect, test } from 'vitest';
import { endpointOf, graphPath, requestBody, sendPath } from '../../src/whatsapp/request.js';

const content = { type: 'text', text: { body: 'Say "hi" }' } };

test('addresses a phone number in `to`', () => {
  expect(JSON.parse(requestBody('+447700900123', JSON.stringify(content), 'a"1'))).toEqual({
    messaging_product: 'whatsapp',
    recipient_type: 'individual',
    to: '+447700900123',
    biz_opaque_callback_data: 'a"1',
    ...content,
  });
});

test('addresses a user id in `recipient`', () => {
  const body = JSON.parse(requestBody('BR.123', JSON.stringify({ ...content, messaging_account_id: '9' }), 'a', '1'));
  expect([body.to, body.recipient, body.messaging_account_id]).toEqual([undefined, 'BR.123', '1']);
});

test.each([
  ['pt-BR', 'pt_BR'],
  ['en_us', 'en_US'],
  ['EN', 'en'],
  ['fil', 'fil'],
])('writes the language %s as %s, and leaves the parameters alone', (code, written) => {
  const components = [{ action: { flow_action_data: { language: { code: 'pt-BR' } } } }];
  const template = { components, language: { policy: 'deterministic', code } };
  expect(JSON.parse(requestBody('+1', JSON.stringify({ template }), 'a')).template).toEqual({
    components,
    language: { policy: 'deterministic', code: written },
  });
});

test('builds paths', () => {
  const endpoint = endpointOf({ phoneNumberId: '2' }, { baseUrl: 'http://127.0.0.1:9', token: 't' }, undefined);
  expect(endpoint).toEqual({
    origin: 'http://127.0.0.1:9',
    basePath: '',
    phoneNumberId: '2',
    token: 't',
    proof: undefined,
  });
  expect([sendPath(endpoint, false), sendPath(endpoint, true)]).toEqual(['/2/messages', '/2/marketing_messages']);
  expect(graphPath(endpoint, '1/message_templates', { name: 'a&b' })).toBe('/1/message_templates?name=a%26b');
});

test("proves the number's own token with the app's secret", () => {
  // RFC 4231, test case 2.
  const number = { phoneNumberId: '2', token: 'what do ya want for nothing?' };
  const endpoint = endpointOf(
    number,
    { baseUrl: 'https://example.com/v25.0', token: 't', appSecretProof: true },
    { appSecret: 'Jefe' },
  );
  expect(sendPath(endpoint, false)).toBe(
    '/v25.0/2/messages?appsecret_proof=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843',
  );
});
