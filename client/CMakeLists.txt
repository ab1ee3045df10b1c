add_library(saekin_client STATIC
  binary_conversation.cpp
  bucket.cpp
  connection.cpp
  text_conversation.cpp)
group_by_folder(saekin_client)
target_link_libraries(saekin_client PUBLIC saekin_protocol PRIVATE asio fmt::fmt OpenSSL::SSL)
