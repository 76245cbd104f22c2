import { Spinner } from "../ui/buttons";
import { Problem } from "../ui/Notice";

/** Stands in for what is loading, or could not be loaded. */
export function Placeholder({ error, children = "Loading" }: { error?: Error | null; children?: string }) {
  return (
    <div class="page slim stack">
      {error ? (
        <>
          <Problem error={error} />
          <p>
            <a href="/recent">See recent jobs</a> or <a href="/">start a new match</a>.
          </p>
        </>
      ) : (
        <p class="loading" role="status">
          <Spinner /> {children}…
        </p>
      )}
    </div>
  );
}
