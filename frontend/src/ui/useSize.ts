import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** The size of an element in pixels, for a drawing that fills it and keeps its text at the page's size. */
export function useSize<E extends HTMLElement>() {
  const ref = useRef<E>(null);
  const [size, setSize] = useState<{ width: number; height: number }>();
  useLayoutEffect(() => {
    const resizes = new ResizeObserver(([{ contentRect }]) => setSize(contentRect.toJSON()));
    resizes.observe(ref.current as E);
    return () => resizes.disconnect();
  }, []);
  return [ref, size] as const;
}
