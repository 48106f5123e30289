import { useEffect, useState } from 'preact/hooks';

/** A value that lives outside the components, which follow it with `useShared`. */
export class Shared<Value> extends EventTarget {
  constructor(public value: Value) {
    super();
  }

  set(value: Value): void {
    this.value = value;
    this.dispatchEvent(new Event('change'));
  }
}

export function useShared<Value>(shared: Shared<Value>): Value {
  const [value, setValue] = useState(shared.value);
  useEffect(() => {
    const update = (): void => setValue(shared.value);
    shared.addEventListener('change', update);
    update();
    return () => shared.removeEventListener('change', update);
  }, [shared]);
  return value;
}
