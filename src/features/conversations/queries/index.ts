import { inbound } from './receive.js';
import { history, latest, received } from './received.js';
import { skipTakenOver, takeover } from './takeovers.js';

export const conversationProcedures = {
  conversations: { inbound, takeover, skipTakenOver, history, latest, received },
};
