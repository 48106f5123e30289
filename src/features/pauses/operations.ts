import { Type } from '@sinclair/typebox';
import { FairlaneError } from '../../core/refusal.js';
import { checker } from '../../schema/checker.js';
import { operation } from '../../service/operation.js';
import { actingTenant, notFound, numberFor, scopeOf } from '../tenants/caller.js';
import { PauseRequest, PauseView } from './schemas.js';
import { pauseViews } from './view.js';

const checkRequest = checker(PauseRequest);

export const pauseOperations = {
  pause: operation({
    method: 'POST',
    url: '/v1/pauses',
    summary: 'Pause the messages of a tenant, a number or a lane, or all of them',
    access: 'tenant',
    body: PauseRequest,
    status: 201,
    response: PauseView,
    async run({ settings, store, engine }, caller, request: PauseRequest = {}): Promise<PauseView> {
      const { tenant: named, number, lane, note } = checkRequest(request);
      const tenant = scopeOf(caller, named) === undefined ? undefined : actingTenant(settings, caller, named);
      if (number !== undefined) numberFor(settings, tenant, number, 'number');
      const pause = await store.pauses.add({
        by: caller.tenant === undefined ? 'admin' : 'tenant',
        tenant: tenant ?? null,
        number: number ?? null,
        lane: lane ?? null,
        note: note ?? null,
      });
      await engine.dispatcher.refreshPauses();
      return pauseViews([pause], settings, caller.tenant)[0] as PauseView;
    },
  }),
  listPauses: operation({
    method: 'GET',
    url: '/v1/pauses',
    summary: 'List the pauses, oldest first',
    access: 'tenant',
    response: Type.Object({ data: Type.Array(PauseView) }),
    async run({ settings, store }, { tenant }): Promise<{ data: PauseView[] }> {
      return { data: pauseViews(await store.pauses.list(tenant), settings, tenant) };
    },
  }),
  resume: operation({
    method: 'DELETE',
    url: '/v1/pauses/:id',
    summary: 'End a pause',
    access: 'tenant',
    response: PauseView,
    async run({ settings, store, engine }, { tenant }, id: string): Promise<PauseView> {
      const pause = pauseViews(await store.pauses.list(tenant), settings, tenant).find((each) => each.id === id);
      if (!pause) throw notFound('pause');
      if (tenant !== undefined && pause.by === 'admin')
        throw new FairlaneError('forbidden', 'The admin made this pause, and only the admin can end it.');
      await store.pauses.remove(pause.id);
      await engine.dispatcher.refreshPauses();
      return pause;
    },
  }),
};
