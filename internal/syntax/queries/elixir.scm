(comment) @doc
((unary_operator operator: "@" operand: (call target: (identifier) @_attribute)) @decorator
  (#any-of? @_attribute "doc" "typedoc" "spec" "impl" "deprecated"))

((call target: (identifier) @_form (arguments . (alias) @name)) @module (#any-of? @_form "defmodule"))
((call target: (identifier) @_form (arguments . (alias) @name)) @interface (#any-of? @_form "defprotocol"))
((call target: (identifier) @_form (arguments . (alias) @name)) @impl.declared (#any-of? @_form "defimpl"))

((call
  target: (identifier) @_form
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")
  ])) @function
  (#any-of? @_form "def" "defp" "defdelegate"))

((call
  target: (identifier) @_form
  (arguments . [
    (identifier) @name
    (call target: (identifier) @name)
    (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")
  ])) @macro
  (#any-of? @_form "defmacro" "defmacrop" "defguard" "defguardp"))

((unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_attribute
    (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "::")))) @type
  (#any-of? @_attribute "type" "typep" "opaque"))

((unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_attribute
    (arguments [
      (binary_operator left: (call target: (identifier) @name) operator: "::")
      (binary_operator left: (binary_operator left: (call target: (identifier) @name) operator: "::") operator: "when")
    ]))) @function.declared
  (#any-of? @_attribute "callback" "macrocallback"))
