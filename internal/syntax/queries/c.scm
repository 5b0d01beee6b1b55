; C++ reads this file too. A declarator wraps its name in pointers, brackets and parameters to any
; depth, so @declarator stands for the first name inside it.
(comment) @doc

(function_definition declarator: (_) @declarator) @function
(type_definition type: (struct_specifier body: (_)) declarator: (_) @declarator) @struct
(type_definition type: (enum_specifier body: (_)) declarator: (_) @declarator) @enum
(type_definition declarator: (_) @declarator) @type
(struct_specifier name: (_) @declarator body: (_)) @struct
(union_specifier name: (_) @declarator body: (_)) @struct
(enum_specifier name: (_) @declarator body: (_)) @enum
(enumerator name: (_) @name) @constant
(preproc_def name: (_) @name) @macro
(preproc_function_def name: (_) @name) @macro

(field_declaration declarator: (function_declarator declarator: (parenthesized_declarator)) @declarator) @field
(declaration declarator: (function_declarator declarator: (parenthesized_declarator)) @declarator) @variable
(declaration
  declarator: [
    (function_declarator)
    (pointer_declarator declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))])
  ] @declarator) @function.declared
(field_declaration declarator: (_) @declarator) @field
(declaration (storage_class_specifier "extern") declarator: (_) @declarator) @variable.declared
(declaration declarator: (_) @declarator) @variable
[(attribute_specifier) (attribute_declaration) (ms_declspec_modifier)] @decorator
