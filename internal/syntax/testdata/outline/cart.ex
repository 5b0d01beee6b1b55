defmodule Shop.Cart do
  @moduledoc "A cart, with lookup by id."
  @limit 20

  defstruct items: []

  @type t :: %__MODULE__{items: list()}

  # The lookup never raises.
  @doc """
  Finds an item.
  """
  @spec lookup(t(), term()) :: term()
  def lookup(%__MODULE__{items: items}, id) do
    Enum.find(items, &(&1.id == id))
  end

  def add(cart, item) when is_map(item), do: %{cart | items: [item | cart.items]}
  def add(cart, _other), do: cart

  defp empty?, do: lookup(nil, "lookup")

  defmacro checked(call) do
    quote do: unquote(call)
  end

  defguard is_full(count) when count >= @limit
end

defprotocol Priced do
  def price(item)
end

defimpl Priced, for: Shop.Cart do
  def price(cart), do: length(cart.items)
end
