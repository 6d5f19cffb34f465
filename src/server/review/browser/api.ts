/** Calls the page's server: a POST if there is a body. Rejects with words for the user. */
export async function call<T>(path: string, body?: object): Promise<T> {
  const response = await fetch(path, body && { method: 'POST', body: JSON.stringify(body) }).catch(() => {
    throw new Error('Plank has stopped serving this page. Run plank diff --ui again.');
  });
  if (response.status === 403) throw new Error(await response.text());
  const data = await response.json();
  if (!response.ok) throw new Error(data.error);
  return data;
}
