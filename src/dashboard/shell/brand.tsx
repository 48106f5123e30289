import type { VNode } from 'preact';

export function Brand(): VNode {
  return (
    <span class="brand">
      <img src="dashboard/icon.svg" alt="" width={26} height={26} />
      fairlane
    </span>
  );
}
