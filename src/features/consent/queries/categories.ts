import { templateName } from '../../../core/classify.js';
import type { Category } from '../../../core/words.js';
import type { Transaction } from '../../../store/transaction.js';
import { templateFacts } from '../../provider/queries/template-facts.js';

/** `template` is `name:language`. Undefined until the provider has said. */
export async function categoryOf(tx: Transaction, number: string, template: string): Promise<Category | undefined> {
  const name = templateName(template);
  return (await templateFacts(tx, number, { name, language: template.slice(name.length + 1) }))?.category ?? undefined;
}

/** The categories of the templates in one batch, each looked up once. */
export class Categories {
  private readonly byNumber = new Map<string, Map<string, Category | undefined>>();

  want(number: string, template: string | undefined): void {
    if (template === undefined) return;
    if (!this.byNumber.has(number)) this.byNumber.set(number, new Map());
    this.byNumber.get(number)?.set(template, undefined);
  }

  async load(tx: Transaction): Promise<void> {
    const lookUps = [...this.byNumber].flatMap(([number, categories]) =>
      [...categories.keys()].map(async (template) => categories.set(template, await categoryOf(tx, number, template))),
    );
    await Promise.all(lookUps);
  }

  of(number: string, template: string | undefined): Category | undefined {
    return template === undefined ? undefined : this.byNumber.get(number)?.get(template);
  }
}
