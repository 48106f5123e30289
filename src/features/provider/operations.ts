import { Type } from '@sinclair/typebox';
import { numbersOfAccount, numbersWithId } from '../../core/lookups.js';
import { templateView } from '../../core/provider-facts.js';
import { FairlaneError, invalid } from '../../core/refusal.js';
import type { NumberSettings } from '../../core/settings.js';
import { checker } from '../../schema/checker.js';
import { asObject } from '../../schema/json.js';
import { operation } from '../../service/operation.js';
import type { Service } from '../../service/service.js';
import { normalLanguage } from '../../whatsapp/language.js';
import { readCreatedTemplate, templateCreation, templateDeletion } from '../../whatsapp/templates.js';
import { type Caller, numberFor } from '../tenants/caller.js';
import { CallFailed } from './ask.js';
import { NewTemplate, TemplateDeletion, TemplateQuery, TemplateView } from './schemas.js';

const checkQuery = checker(TemplateQuery);
const checkNew = checker(NewTemplate);
const checkDeletion = checker(TemplateDeletion);

export const providerOperations = {
  listTemplates: operation({
    method: 'GET',
    url: '/v1/templates',
    summary: 'List the templates that a number can use',
    access: 'tenant',
    query: TemplateQuery,
    response: Type.Object({ data: Type.Array(TemplateView) }),
    async run(service, caller, query: TemplateQuery): Promise<{ data: TemplateView[] }> {
      const { from, name } = checkQuery(query);
      numberFor(service.settings, caller.tenant, from);
      const templates = await service.engine.provider.templates(from, { name });
      if (!templates) throw notLearnt(service, from, 'templates');
      return { data: templates.map((each) => ({ ...templateView(each), components: each.components })) };
    },
  }),

  createTemplate: operation({
    method: 'POST',
    url: '/v1/templates',
    summary: 'Submit a template to the provider for approval',
    access: 'tenant',
    body: NewTemplate,
    status: 201,
    response: TemplateView,
    async run(service, caller, request: NewTemplate): Promise<TemplateView> {
      const { from, ...given } = checkNew(request);
      const { number, wabaId } = await changeable(service, caller, from);
      const definition = { ...given, language: normalLanguage(given.language), category: given.category.toUpperCase() };
      const call = service.engine.provider.lookUps.callerFor(number);
      const template = readCreatedTemplate(definition, await call(templateCreation(wabaId, definition)).catch(refuse));
      await service.store.provider.saveTemplates({ wabaId, page: [template] });
      return { ...templateView(template), components: template.components };
    },
  }),

  deleteTemplate: operation({
    method: 'DELETE',
    url: '/v1/templates',
    summary: 'Delete a template at the provider, in one language or in all',
    access: 'tenant',
    query: TemplateDeletion,
    response: Type.Object({ languages: Type.Array(Type.String()) }),
    fromHttp: ({ query, body }) => [{ ...query, ...asObject(body) }],
    async run(service, caller, request: TemplateDeletion): Promise<{ languages: string[] }> {
      const { from, name, language } = checkDeletion(request);
      const { number, wabaId } = await changeable(service, caller, from);
      const { lookUps } = service.engine.provider;
      const listed = await lookUps.readTemplates(number, wabaId, name).catch(refuse);
      const gone = listed.filter((each) => language === undefined || each.language === normalLanguage(language));
      const id = language === undefined ? undefined : gone[0]?.id;
      // Without an id, the provider deletes every language.
      if (gone.length === 0 || (language !== undefined && id === undefined))
        throw new FairlaneError(
          'not_found',
          `Number ${from} has no template ${name}${language ? ` in ${language}` : ''}.`,
        );
      await lookUps
        .callerFor(number)(templateDeletion(wabaId, name, id))
        .catch(refuse);
      await service.store.provider.removeTemplates({ wabaId, gone });
      return { languages: gone.map((each) => each.language) };
    },
  }),
};

async function changeable(service: Service, { tenant }: Caller, from: string) {
  numberFor(service.settings, tenant, from);
  const wabaId = await service.engine.provider.wabaOf(from);
  if (wabaId === undefined) throw notLearnt(service, from, 'WhatsApp Business Account');
  const { settings } = service;
  const number: NumberSettings = numberFor(settings, tenant, from);
  // A number of the same account whose WABA is not known yet may turn out to share this one.
  const unplaced = numbersOfAccount(settings.numbers, number.account).filter((each) => each.wabaId === undefined);
  const users = [...numbersWithId(settings.numbers, wabaId), ...unplaced].flatMap(({ tenants }) => tenants);
  if (tenant === undefined || users.every((user) => user === tenant)) return { number, wabaId };
  throw new FairlaneError(
    'forbidden',
    `Other tenants share the templates of number ${from}. Change them with the admin key.`,
  );
}

function notLearnt({ engine }: Service, from: string, what: string): FairlaneError {
  const cause = engine.provider.statusOf(from).problem ?? 'It has not answered yet';
  const message = `The provider has not given the ${what} of number ${from} (${cause}). Try again, or check its token.`;
  return new FairlaneError('provider_error', message);
}

function refuse(error: unknown): never {
  if (!(error instanceof CallFailed)) throw error;
  const { cause, code, message } = error.failure;
  if (cause === 'refused')
    throw invalid([{ path: 'template', message: `was refused by the provider with code ${code}: ${message}` }]);
  throw new FairlaneError(
    'provider_error',
    `The provider did not confirm the change (${message}). List the templates, and try again.`,
  );
}
