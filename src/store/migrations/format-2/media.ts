import type { MigrationStep } from '../dialect.js';

export const media: MigrationStep[] = [
  ({ keyed }) => `
    CREATE TABLE media_usage (tenant TEXT PRIMARY KEY, bytes BIGINT NOT NULL) ${keyed};
    INSERT INTO media_usage
      SELECT tenant, SUM(LENGTH(bytes)) FROM media JOIN media_chunks ON media_chunks.media = media.id GROUP BY tenant;
  `,
];
