import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useAction } from '../data/action.js';
import { ActionButton, isSecondClick } from './form.js';

interface ConfirmProps {
  label: string;
  question: string;
  /** The words on the button that goes ahead. */
  answer: string;
  /** Runs first, such as to count. The question is asked only if it gives true. */
  prepare?(): Promise<boolean>;
  onConfirm(): Promise<unknown>;
  children: ComponentChildren;
}

/** A button for what cannot be undone. It announces a failure. */
export function Confirm({ label, question, answer, prepare, onConfirm, children }: ConfirmProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const asking = useAction({ showsError: false });
  const doing = useAction({ showsError: false });
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), [isOpen]);
  return (
    <>
      <ActionButton action={doing.busy ? doing : asking} does={async () => setOpen((await prepare?.()) ?? true)}>
        {label}
      </ActionButton>
      {isOpen && (
        <dialog ref={dialog} aria-label={question} onClose={() => setOpen(false)}>
          <form
            method="dialog"
            class="stack"
            onClickCapture={(click) => isSecondClick(click) && click.preventDefault()}
          >
            <h2>{question}</h2>
            <p class="muted">{children}</p>
            <div class="row end">
              <button type="submit">Go back</button>
              <button
                type="submit"
                class="danger"
                onClick={(click) => isSecondClick(click) || doing.run(onConfirm, answer)}
              >
                {answer}
              </button>
            </div>
          </form>
        </dialog>
      )}
    </>
  );
}
