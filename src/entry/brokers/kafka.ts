import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type * as KafkaJs from 'kafkajs';
import type { KafkaSettings } from '../../core/settings.js';
import { type Broker, type Inbox, LONGEST_RUN, load } from './broker.js';
import { type Delivery, digestOf } from './delivery.js';

type Library = typeof KafkaJs;

/** Short, because the consumer starts again by itself, and a stop has to wait for these. */
const RETRY = { retries: 3, initialRetryTime: 100, restartOnFailure: async () => false };
const CONSUMER = {
  /** How long a killed node's partitions wait. Brokers allow 6 s and more by default. */
  sessionTimeout: 6000,
  heartbeatInterval: 1000,
  /** Also how long a paused topic takes to resume. */
  maxWaitTimeInMs: 100,
  /** A fetch is decoded in one step on the main thread. */
  maxBytesPerPartition: 64 * 1024,
  maxBytes: 256 * 1024,
  allowAutoTopicCreation: false,
  retry: RETRY,
};

export async function openKafka(settings: KafkaSettings, cutOff: AbortSignal): Promise<Broker> {
  const { default: library } = await load<{ default: Library }>('kafkajs', 'kafka');
  addCodecs(library);
  const { brokers, groupId, tls, sasl, topics } = settings;
  const kafka = new library.Kafka({
    clientId: 'fairlane',
    brokers,
    sasl: sasl as KafkaJs.SASLOptions | undefined,
    socketFactory: socketsUntil(cutOff, tls),
    connectionTimeout: 10_000,
    retry: RETRY,
    logLevel: library.logLevel.NOTHING,
  });
  const options = { ...CONSUMER, groupId, partitionAssigners: [assignerOf(library)] };
  return {
    queues: topics.map((topic) => ({
      broker: 'kafka',
      ...topic,
      consume: (inbox) => consume(kafka, options, topic.name, inbox),
    })),
  };
}

/** Each topic has a group member of its own, since one member finishes all that it has fetched before it fetches again. */
async function consume(
  kafka: KafkaJs.Kafka,
  options: KafkaJs.ConsumerConfig,
  topic: string,
  inbox: Inbox,
): Promise<void> {
  const consumer = kafka.consumer(options);
  const admin = kafka.admin();
  consumer.on(consumer.events.CRASH, ({ payload }) => inbox.close(payload.error));
  try {
    await consumer.connect();
    await admin.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      eachBatchAutoResolve: false,
      // Only resolved offsets are committed: at the end of each batch, and this often within a long one.
      autoCommitInterval: 500,
      eachBatch: (payload) => takeBatch(payload, consumer, inbox),
    });
    inbox.closed.throwIfAborted();
    inbox.connected(async () => Math.max(0, (await lagOf(admin, options.groupId, topic)) - inbox.unacknowledged));
    await once(inbox.closed, 'abort');
  } finally {
    await Promise.allSettled([consumer.disconnect(), admin.disconnect()]);
  }
}

/** What is left unresolved is fetched again. A paused consumer keeps its partitions and its heartbeat. */
async function takeBatch(payload: KafkaJs.EachBatchPayload, consumer: KafkaJs.Consumer, inbox: Inbox): Promise<void> {
  const { topic, partition, messages } = payload.batch;
  try {
    for (let taken = 0; taken < messages.length && !inbox.closed.aborted; ) {
      inbox.unacknowledged = messages.length - taken;
      const run = messages.slice(taken, taken + Math.min(LONGEST_RUN, await inbox.room()));
      const last = run.at(-1);
      if (!last) {
        consumer.pause([{ topic }]);
        inbox
          .untilRoom()
          .then(() => consumer.resume([{ topic }]))
          .catch(inbox.close.bind(inbox));
        return;
      }
      await inbox.store(run.map((message) => deliveryOf(message, topic, partition)));
      payload.resolveOffset(last.offset);
      await payload.commitOffsetsIfNecessary();
      await payload.heartbeat();
      taken += run.length;
    }
  } finally {
    inbox.unacknowledged = 0;
  }
}

/** The time and the body are in the key, because a recreated topic uses the same offsets again. */
function deliveryOf({ value, offset, timestamp }: KafkaJs.KafkaMessage, topic: string, partition: number): Delivery {
  const body = value ?? Buffer.alloc(0);
  const id = `${partition}:${offset}`;
  return { body, id, key: `kafka:${digestOf([topic, id, timestamp], body)}` };
}

async function lagOf(admin: KafkaJs.Admin, groupId: string, topic: string): Promise<number> {
  const [committed] = await admin.fetchOffsets({ groupId, topics: [topic] });
  const offsets = new Map(committed?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
  let lag = 0;
  for (const { partition, low, high } of await admin.fetchTopicOffsets(topic))
    lag += Number(high) - Math.max(Number(low), offsets.get(partition) ?? 0);
  return lag;
}

/** Shares each topic among the members that asked for it. The library's own assigner knows only the leader's topics. */
function assignerOf({ AssignerProtocol: { MemberMetadata, MemberAssignment } }: Library): KafkaJs.PartitionAssigner {
  const name = 'fairlane';
  const common = { version: 0, userData: Buffer.alloc(0) };
  return ({ cluster }) => ({
    name,
    version: common.version,
    protocol: ({ topics }) => ({ name, metadata: MemberMetadata.encode({ ...common, topics }) }),
    async assign({ members }) {
      const topics = members.map(({ memberMetadata }) => MemberMetadata.decode(memberMetadata)?.topics[0] as string);
      await cluster.addMultipleTargetTopics(topics);
      await cluster.refreshMetadata();
      return members.map(({ memberId }, index) => {
        const topic = topics[index] as string;
        const sharing = members.filter((_, other) => topics[other] === topic).map((member) => member.memberId);
        const partitions = cluster
          .findTopicPartitionMetadata(topic)
          .map(({ partitionId }) => partitionId)
          .filter((partition) => sharing[partition % sharing.length] === memberId);
        return {
          memberId,
          memberAssignment: MemberAssignment.encode({ ...common, assignment: { [topic]: partitions } }),
        };
      });
    },
  });
}

/** The library reads only gzip by itself. The others are loaded when a topic first needs them. */
function addCodecs({ CompressionCodecs, CompressionTypes }: Library): void {
  type Decompressor = { decompress(bytes: Uint8Array): Uint8Array | Promise<Uint8Array> };
  const add = <Module>(type: 'Snappy' | 'LZ4' | 'ZSTD', name: string, codecOf: (module: Module) => Decompressor) => {
    const decompress = async (bytes: Buffer) =>
      Buffer.from(await codecOf(await load<Module>(name, `A topic compressed with ${type}`)).decompress(bytes));
    try {
      // It throws unless the host program has set a codec, which its own producers need.
      CompressionCodecs[CompressionTypes[type]]();
    } catch {
      CompressionCodecs[CompressionTypes[type]] = () => ({ decompress });
    }
  };
  add<{ default(): Decompressor }>('Snappy', 'kafkajs-snappy', (module) => module.default());
  add<Decompressor>('LZ4', 'lz4js', (module) => module);
  add<Decompressor>('ZSTD', 'fzstd', (module) => module);
}

/** The library cannot give up on a broker that does not answer, so its sockets are closed for it. */
function socketsUntil(cutOff: AbortSignal, tls: boolean): KafkaJs.ISocketFactory {
  return ({ host, port, onConnect }) => {
    cutOff.throwIfAborted();
    const servername = isIP(host) ? undefined : host;
    const socket = tls ? connectTls({ host, port, servername }, onConnect) : connect({ host, port }, onConnect);
    const destroy = () => socket.destroy(cutOff.reason);
    cutOff.addEventListener('abort', destroy);
    socket.once('close', () => cutOff.removeEventListener('abort', destroy));
    return socket.setKeepAlive(true, 60_000).setNoDelay();
  };
}
