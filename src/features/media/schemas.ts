import { type Static, Type } from '@sinclair/typebox';

export const MediaView = Type.Object({
  id: Type.String({ description: 'Can stand for a media `id` in `content`' }),
  contentType: Type.String(),
  size: Type.Integer(),
});
export type MediaView = Static<typeof MediaView>;
