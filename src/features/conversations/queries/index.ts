import { inbound } from './inbound.js';
import { skipTakenOver, takeover } from './takeovers.js';

export const conversationProcedures = { conversations: { inbound, takeover, skipTakenOver } };
