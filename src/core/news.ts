/** @deprecated Import `ProviderUpdate`. */
export type { ProviderUpdate as News } from './provider-update.js';
