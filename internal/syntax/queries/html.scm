(comment) @doc

((element
  (start_tag (attribute (attribute_name) @_key [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])) @head
  (end_tag)) @element
  (#any-of? @_key "id"))

((script_element
  (start_tag (attribute (attribute_name) @_key [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])) @head
  (end_tag)) @element
  (#any-of? @_key "id"))

((style_element
  (start_tag (attribute (attribute_name) @_key [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])) @head
  (end_tag)) @element
  (#any-of? @_key "id"))

; Without an end tag only the start tag is certain: the grammar puts the text after <input> inside it.
((_ (attribute (attribute_name) @_key [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)])) @element @head
  (#any-of? @_key "id"))
