import { EventEmitter } from 'node:events';
import type { Readable } from 'node:stream';
import * as campaigns from './api/campaigns.js';
import { addRecipients } from './api/campaigns-recipients.js';
import { recordInbound, takeover } from './api/conversations.js';
import { type Entries, entriesOf } from './api/directory.js';
import { eraseContact } from './api/erase.js';
import { explain } from './api/explain.js';
import { fetchGraph } from './api/graph.js';
import { type MediaUpload, uploadMedia } from './api/media.js';
import { cancelMessage, getMessage, listMessages, retryMessage, send, sendBatch } from './api/messages.js';
import { changeOptOuts, listOptOuts } from './api/opt-outs.js';
import type { Reloaded, Service } from './api/service.js';
import { getMetrics, getStatus } from './api/status.js';
import { receiveWebhook, type SignedWebhook } from './api/webhooks.js';
import type { Config } from './config/schema.js';
import { ADMIN } from './intake/caller.js';
import type { UploadBody } from './schema/upload.js';
import type {
  CampaignChanges,
  CampaignQuery,
  CampaignRequest,
  CampaignView,
  RecipientOptions,
  RecipientReport,
  RetriedCampaign,
  RetryRequest,
} from './shapes/campaign.js';
import type { Page } from './shapes/common.js';
import type {
  InboundRequest,
  InboundResult,
  OptOut,
  OptOutQuery,
  OptOutRequest,
  TakeoverRequest,
} from './shapes/conversation.js';
import type { Erased, EraseRequest } from './shapes/directory.js';
import type { Explanation } from './shapes/explanation.js';
import type { MediaView } from './shapes/media.js';
import type { MessageQuery, MessageView, SendRequest } from './shapes/message.js';
import type { Status, StatusQuery } from './shapes/status.js';

/** A way in, other than this object: the HTTP server, a broker's consumer. It is closed before the service stops. */
export interface Face {
  close(): Promise<void>;
}

/** A running fairlane. Each method is the operation of the same name in the HTTP API, with the admin's rights. */
export class Sender extends EventEmitter<{ message: [MessageView] }> {
  /** Those that are kept in the store, each with `put`, `get`, `list` and `delete`. */
  readonly tenants: Entries<'tenants'>;
  readonly accounts: Entries<'accounts'>;
  readonly numbers: Entries<'numbers'>;
  /** Where the HTTP API is, if `listen` was given. */
  readonly url: string | undefined;
  readonly #service: Service;
  readonly #faces: Face[];
  #stopped: Promise<void> | undefined;

  /** @internal */
  constructor(service: Service, faces: Face[], url: string | undefined) {
    super();
    this.url = url;
    this.#service = service;
    this.#faces = faces;
    this.tenants = entriesOf(service, 'tenants');
    this.accounts = entriesOf(service, 'accounts');
    this.numbers = entriesOf(service, 'numbers');
    // Reporting every change has a cost, so the store does it only while someone listens.
    const events = this as EventEmitter;
    events.on('newListener', (name) => name === 'message' && service.engine.watch(true));
    events.on('removeListener', () => this.listenerCount('message') === 0 && service.engine.watch(false));
    service.engine.client.on('notice', (notice) => {
      // On a tick of its own, so that a listener that throws cannot break off the store's other news.
      if (notice.kind === 'message') queueMicrotask(() => this.emit('message', notice.view));
    });
  }

  /** Spares the constructor's own listeners, without which later ones would hear nothing. */
  override removeAllListeners(name: 'message' = 'message'): this {
    return super.removeAllListeners(name);
  }

  /** Resolves once the message is durably queued. */
  send(message: SendRequest): Promise<MessageView> {
    return send(this.#service, ADMIN, message);
  }

  /** Up to 1,000, all or none. */
  sendBatch(messages: SendRequest[]): Promise<MessageView[]> {
    return sendBatch(this.#service, ADMIN, { messages });
  }

  getMessage(id: string): Promise<MessageView> {
    return getMessage(this.#service, ADMIN, id);
  }

  listMessages(query: MessageQuery = {}): Promise<Page<MessageView>> {
    return listMessages(this.#service, ADMIN, query);
  }

  cancelMessage(id: string): Promise<MessageView> {
    return cancelMessage(this.#service, ADMIN, id);
  }

  retryMessage(id: string): Promise<MessageView> {
    return retryMessage(this.#service, ADMIN, id);
  }

  /** Makes a draft. Add recipients, then start it. */
  createCampaign(campaign: CampaignRequest): Promise<CampaignView> {
    return campaigns.createCampaign(this.#service, ADMIN, campaign);
  }

  getCampaign(id: string): Promise<CampaignView> {
    return campaigns.getCampaign(this.#service, ADMIN, id);
  }

  listCampaigns(query: CampaignQuery = {}): Promise<Page<CampaignView>> {
    return campaigns.listCampaigns(this.#service, ADMIN, query);
  }

  updateCampaign(id: string, changes: CampaignChanges): Promise<CampaignView> {
    return campaigns.updateCampaign(this.#service, ADMIN, id, changes);
  }

  /** Only a draft. */
  deleteCampaign(id: string): Promise<{ deleted: true }> {
    return campaigns.deleteCampaign(this.#service, ADMIN, id);
  }

  /** `body` is the contents of a CSV, xlsx or JSON Lines file, such as `createReadStream(path)`. */
  addRecipients(id: string, body: UploadBody, options: RecipientOptions = {}): Promise<RecipientReport> {
    return addRecipients(this.#service, ADMIN, id, body, options);
  }

  startCampaign(id: string): Promise<CampaignView> {
    return campaigns.startCampaign(this.#service, ADMIN, id);
  }

  pauseCampaign(id: string): Promise<CampaignView> {
    return campaigns.pauseCampaign(this.#service, ADMIN, id);
  }

  resumeCampaign(id: string): Promise<CampaignView> {
    return campaigns.resumeCampaign(this.#service, ADMIN, id);
  }

  cancelCampaign(id: string): Promise<CampaignView> {
    return campaigns.cancelCampaign(this.#service, ADMIN, id);
  }

  retryCampaign(id: string, options: RetryRequest = {}): Promise<RetriedCampaign> {
    return campaigns.retryCampaign(this.#service, ADMIN, id, options);
  }

  /** The bytes of report.csv. */
  campaignReport(id: string): Promise<Readable> {
    return campaigns.campaignReport(this.#service, ADMIN, id);
  }

  /** The Graph route as a `fetch`, to hand to a WhatsApp SDK. Each call carries a token or a key, as over HTTP. */
  readonly graphFetch = async (input: string | URL | Request, init?: RequestInit): Promise<Response> =>
    fetchGraph(this.#service, new Request(input, init));

  /** A customer wrote. For a host that takes the provider's webhooks itself. */
  recordInbound(inbound: InboundRequest): Promise<InboundResult> {
    return recordInbound(this.#service, inbound);
  }

  /** Hands over a webhook that the host's own server received. Answer the provider with 200 once it resolves. */
  receiveWebhook(webhook: SignedWebhook): Promise<void> {
    return receiveWebhook(this.#service, webhook);
  }

  takeover(conversation: TakeoverRequest): Promise<{ skipped: number }> {
    return takeover(this.#service, ADMIN, conversation);
  }

  uploadMedia(upload: MediaUpload): Promise<MediaView> {
    return uploadMedia(this.#service, ADMIN, upload);
  }

  addOptOuts(request: OptOutRequest): Promise<{ contacts: number }> {
    return changeOptOuts(this.#service, ADMIN, 'add', request);
  }

  removeOptOuts(request: OptOutRequest): Promise<{ contacts: number }> {
    return changeOptOuts(this.#service, ADMIN, 'remove', request);
  }

  listOptOuts(query: OptOutQuery): Promise<Page<OptOut>> {
    return listOptOuts(this.#service, ADMIN, query);
  }

  /** Removes a person's data, under every alias. Their opt-outs stay, as hashes. */
  eraseContact(request: EraseRequest): Promise<Erased> {
    return eraseContact(this.#service, ADMIN, request);
  }

  /** Why a message got its lane, what it waited for, and why it got its slot. */
  explain(id: string): Promise<Explanation> {
    return explain(this.#service, ADMIN, id);
  }

  status(query: StatusQuery = {}): Promise<Status> {
    return getStatus(this.#service, ADMIN, query);
  }

  /** In Prometheus's text format. */
  metrics(): Promise<string> {
    return getMetrics(this.#service);
  }

  /** Takes a new configuration, or reads the file again. One that is refused leaves the old one running. */
  reload(config?: Config): Promise<Reloaded> {
    return this.#service.reload(config);
  }

  /** Finishes the calls and requests in flight, then leaves no thread, timer or socket. Queued messages stay stored. */
  stop(): Promise<void> {
    this.#stopped ??= shutDown(this.#service, this.#faces);
    return this.#stopped;
  }
}

export async function shutDown(service: Service, faces: Face[]): Promise<void> {
  service.stopping = true;
  await Promise.all([service.graphCallers, ...faces].map((face) => face.close()));
  await service.stop();
}
