import type { KafkaSettings, RabbitSettings, Settings, SqsSettings } from '../core/settings.js';
import type { Audit } from './audit.js';
import { DEFAULTS } from './defaults.js';
import type { KafkaConfig, RabbitConfig, SqsConfig } from './schema.js';

type Tenants = Settings['tenants'];

export function rabbitOf({ url, prefetch, queues }: RabbitConfig, tenants: Tenants, audit: Audit): RabbitSettings {
  return {
    url,
    prefetch: prefetch ?? DEFAULTS.rabbitmq.prefetch,
    queues: sourcesOf('rabbitmq.queues', 'queue', 'name', queues, tenants, audit),
  };
}

export function kafkaOf(kafka: KafkaConfig, tenants: Tenants, audit: Audit): KafkaSettings {
  return {
    brokers: [...kafka.brokers],
    groupId: kafka.groupId ?? DEFAULTS.kafka.groupId,
    tls: kafka.tls ?? false,
    sasl: kafka.sasl && { ...kafka.sasl },
    topics: sourcesOf('kafka.topics', 'topic', 'name', kafka.topics, tenants, audit),
  };
}

export function sqsOf({ region, endpoint, queues }: SqsConfig, tenants: Tenants, audit: Audit): SqsSettings {
  return {
    region,
    endpoint: endpoint && audit.url('sqs.endpoint', endpoint),
    queues: sourcesOf('sqs.queues', 'queue', 'url', queues, tenants, audit),
  };
}

function sourcesOf<Key extends string, Source extends Record<Key | 'tenant', string>>(
  path: string,
  noun: string,
  key: Key,
  sources: Source[],
  tenants: Tenants,
  audit: Audit,
): Source[] {
  return sources.map((source, index) => {
    audit.unique(`${path}[${index}].${key}`, path, source[key], `A ${noun} belongs to one tenant: list it once.`);
    audit.reference(`${path}[${index}].tenant`, source.tenant, 'tenants', tenants);
    return { ...source };
  });
}
