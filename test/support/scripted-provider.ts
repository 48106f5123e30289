/**
 * Answers look-ups on the controlled clock from `scriptOf()`, which is read at each call:
 * `{ templates: [{ name, language?, category, status?, quality?, components? }], messagingLimit, throughput, quality,
 * wabaId, numbers: { [phoneNumberId]: overrides }, error: code, calls: [], upload: async () => status }`.
 * Without a script, nothing is ever answered.
 */
export function scriptedProvider(scriptOf) {
  return (endpoint, { relative, query }) => {
    if (!scriptOf()) return new Promise(() => {});
    if (relative.endsWith('/media'))
      return scriptOf()
        .upload(endpoint)
        .then((status) => ({ status, body: '{"id":"7"}', header: () => undefined }));
    scriptOf().calls?.push({ relative, name: query.name, atMs: performance.now() });
    const script = { ...scriptOf(), ...scriptOf().numbers?.[endpoint.phoneNumberId] };
    const answer = relative.endsWith('/message_templates') ? templatesOf(script) : numberOf(script, relative);
    const [status, body] = script.error ? [400, { error: { code: script.error, message: 'No.' } }] : [200, answer];
    return Promise.resolve({ status, body: JSON.stringify(body), header: () => undefined });
  };
}

function templatesOf({ templates = [] }) {
  const listed = ({ quality, ...template }) => ({
    language: 'en_GB',
    status: 'APPROVED',
    quality_score: { score: quality },
    ...template,
  });
  return { data: templates.map(listed) };
}

function numberOf(script, id) {
  const {
    wabaId = '100000000000001',
    portfolioId = '500000000000001',
    throughput = 'STANDARD',
    quality = 'GREEN',
  } = script;
  const entities = [
    { entity_type: 'WABA', id: wabaId },
    { entity_type: 'BUSINESS', id: portfolioId },
  ];
  return {
    id,
    health_status: { entities },
    throughput: { level: throughput },
    quality_rating: quality,
    whatsapp_business_manager_messaging_limit: script.messagingLimit ?? 'TIER_UNLIMITED',
  };
}
