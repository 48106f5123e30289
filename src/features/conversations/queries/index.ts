import { inbound, takeover } from './inbound.js';

export const conversationProcedures = { conversations: { inbound, takeover } };
