import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';

interface ConfirmProps {
  label: string;
  question: string;
  /** The words on the button that goes ahead. */
  answer: string;
  onConfirm(): void;
  children: ComponentChildren;
}

/** A button for what cannot be undone. */
export function Confirm({ label, question, answer, onConfirm, children }: ConfirmProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  return (
    <>
      <button type="button" onClick={() => dialog.current?.showModal()}>
        {label}
      </button>
      <dialog ref={dialog} aria-label={question}>
        <form method="dialog" class="stack">
          <h2>{question}</h2>
          <p class="muted">{children}</p>
          <div class="row end">
            <button type="submit">Go back</button>
            <button type="submit" class="danger" onClick={onConfirm}>
              {answer}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
