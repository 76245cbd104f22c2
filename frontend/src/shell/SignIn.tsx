import { useQuery } from "@tanstack/preact-query";
import { LogOut } from "lucide-preact";
import { useState } from "preact/hooks";
import { session } from "../api/client";
import { useAction } from "../api/useAction";
import { IconButton } from "../ui/buttons";
import { Field } from "../ui/fields";
import { useTitle } from "../ui/navigation";
import { Form, Submit } from "../ui/Submit";

export function SignOut() {
  const { data } = useQuery({ queryKey: ["session"], queryFn: session.get, staleTime: "static" });
  const action = useAction();
  if (!data?.needs_token || !data.is_signed_in) return null;
  const label = action.error ? "Still signed in. Sign out again" : "Sign out";
  return (
    <IconButton
      label={label}
      icon={LogOut}
      onClick={() => action.run(() => session.signOut().then(() => location.reload()))}
    />
  );
}

export function SignIn() {
  const [token, setToken] = useState("");
  const action = useAction();
  useTitle("Sign in");
  return (
    <div class="page slim">
      <Form card onSubmit={() => action.run(() => session.signIn(token).then(() => location.reload()))}>
        <h1>This service needs its token</h1>
        <Field label="Access token" hint="homolog serve prints it as it starts. Ask whoever runs this service.">
          {(attributes) => (
            <input
              {...attributes}
              type="password"
              autocomplete="current-password"
              required
              value={token}
              onInput={(event) => setToken(event.currentTarget.value)}
            />
          )}
        </Field>
        <Submit action={action}>Sign in</Submit>
      </Form>
    </div>
  );
}
