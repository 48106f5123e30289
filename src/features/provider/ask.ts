import type { GraphCall, GraphReply } from '../../transport/graph-client.js';
import type { Endpoint } from '../../whatsapp/request.js';

/** Rejects only when no answer came. */
export type AskProvider = (endpoint: Endpoint, call: GraphCall, timeoutMs: number) => Promise<GraphReply>;
