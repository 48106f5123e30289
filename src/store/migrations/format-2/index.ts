import { campaigns } from './campaigns.js';
import { events } from './events.js';
import { features } from './features.js';
import { messages } from './messages.js';

export const format2 = [messages, features, events, campaigns].flat();
